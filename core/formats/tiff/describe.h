/* Builds an output's tags and its ImageJ or OME description. */
#ifndef GI_CORE_FORMATS_TIFF_DESCRIBE_H
#define GI_CORE_FORMATS_TIFF_DESCRIBE_H

#include "core/formats/inheritance.h"

char *gi_tiff_describe_output(const struct gi_layout *layout, struct gi_inheritance *inheritance);

/* For the format's `dropped_texts`. */
#define GI_TIFF_DROPPED_TEXTS "the OME description, as OME has no float16 or 64-bit integers"

#endif

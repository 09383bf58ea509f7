/* Reads MRC files. */
#ifndef GI_CORE_FORMATS_MRC_READ_H
#define GI_CORE_FORMATS_MRC_READ_H

#include "core/formats/mrc/header.h"

extern const struct gi_decoder gi_mrc_decoder;

/* The header in the host's byte order, with valid `axes`; NULL if the file is no MRC file. */
const struct gi_mrc_header *gi_mrc_header_of(const struct gi_image_file *file);

#endif

#ifndef GI_CORE_FORMATS_TIFF_PROBE_H
#define GI_CORE_FORMATS_TIFF_PROBE_H

#include "core/formats/image_file.h"

/* Finds the pages of a file whose path and identity are set. */
bool gi_tiff_probe(int fd, struct gi_image_file *file, struct gi_error *err);

#endif

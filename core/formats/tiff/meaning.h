/* What a TIFF page's samples mean: its holes, scale and alpha. */
#ifndef GI_CORE_FORMATS_TIFF_MEANING_H
#define GI_CORE_FORMATS_TIFF_MEANING_H

#include "core/formats/format.h"
#include "core/formats/tiff/handle.h"

/* Adds to a page that gi_tiff_describe has filled, and that has its tags. */
bool gi_tiff_read_meaning(struct gi_tiff *tiff, struct gi_image_file *file, struct gi_page *page,
                          struct gi_error *err);

#endif

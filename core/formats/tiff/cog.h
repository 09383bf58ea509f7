/* Cloud-optimised GeoTIFF: one frame in tiles, with overviews, and all the directories first. */
#ifndef GI_CORE_FORMATS_TIFF_COG_H
#define GI_CORE_FORMATS_TIFF_COG_H

#include "core/formats/format.h"

/* TIFF's `save_keys` and `variant`: see struct gi_format. */
extern const struct gi_param gi_tiff_save_keys[];
const struct gi_format *gi_tiff_variant(const void *options);

#endif

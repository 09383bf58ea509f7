/* Writes TIFF files in strips. */
#ifndef GI_CORE_FORMATS_TIFF_WRITE_H
#define GI_CORE_FORMATS_TIFF_WRITE_H

#include "core/formats/format.h"
#include "core/formats/tiff/handle.h"

extern const struct gi_encoder gi_tiff_encoder;

/* Before any strip or tile: sets a page's type, channels, compression and nodata value. */
bool gi_tiff_tag_samples(TIFF *tif, const struct gi_layout *layout, int page);

#endif

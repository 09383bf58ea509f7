/* YCbCr whose samples make no plain grid, such as subsampled ones. libtiff turns it into RGB. */
#ifndef GI_CORE_FORMATS_TIFF_RGB_H
#define GI_CORE_FORMATS_TIFF_RGB_H

#include "core/base/memory.h"
#include "core/formats/tiff/grid.h"

/* Decodes the block that starts at column `x` and holds `rows`, to three bytes a pixel. */
bool gi_tiff_read_rgb(struct gi_tiff *tiff, const struct gi_tiff_grid *grid, int x,
                      struct gi_rows rows, struct gi_buffer *spare, uint8_t *stored,
                      struct gi_error *err);

#endif

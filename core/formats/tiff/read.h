/* Decodes TIFF pages of any layout. */
#ifndef GI_CORE_FORMATS_TIFF_READ_H
#define GI_CORE_FORMATS_TIFF_READ_H

#include "core/formats/tiff/grid.h"

/* See struct gi_decoder. The columns are those of whole blocks. */
void *gi_tiff_reader_open(int fd, const struct gi_image_file *file);
bool gi_tiff_reader_read(void *state, const struct gi_page *page, struct gi_rows rows,
                         struct gi_span columns, uint8_t *samples, struct gi_error *err);
void gi_tiff_reader_close(void *state);

/* `largest_block` is in bytes as stored. */
uint64_t gi_tiff_reader_memory(const struct gi_page *page, const struct gi_tiff_grid *grid,
                               uint64_t largest_block);

#endif

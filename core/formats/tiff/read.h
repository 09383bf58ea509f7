/* Decodes TIFF pages of any layout. */
#ifndef GI_CORE_FORMATS_TIFF_READ_H
#define GI_CORE_FORMATS_TIFF_READ_H

#include "core/formats/tiff/grid.h"

struct gi_tiff_reader;

/* `fd` stays the caller's. */
struct gi_tiff_reader *gi_tiff_reader_new(int fd, const struct gi_image_file *file);

/* The columns are those of whole blocks. After a failure the reader is only fit to be freed. */
bool gi_tiff_reader_read(struct gi_tiff_reader *reader, const struct gi_page *page,
                         struct gi_rows rows, struct gi_span columns, uint8_t *samples,
                         struct gi_error *err);

/* Takes NULL too. */
void gi_tiff_reader_free(struct gi_tiff_reader *reader);

/* `largest_block` is in bytes as stored. */
uint64_t gi_tiff_reader_memory(const struct gi_page *page, const struct gi_tiff_grid *grid,
                               uint64_t largest_block);

#endif

/* Decodes the strips or tiles of a TIFF page to their rows as stored, before they are unpacked. */
#ifndef GI_CORE_FORMATS_TIFF_BLOCKS_H
#define GI_CORE_FORMATS_TIFF_BLOCKS_H

#include "core/base/memory.h"
#include "core/formats/tiff/grid.h"

/* Start it zeroed, but for `fd` and `file`. It must not move. */
struct gi_tiff_blocks {
    int fd;
    const struct gi_image_file *file;
    struct gi_tiff tiff;
    struct gi_decompressor *decompressor;
    struct gi_buffer spare;

    const struct gi_page *page; /* what follows is about this page */
    struct gi_tiff_grid grid;
    struct gi_tiff_stream *streams; /* one for each plane, or NULL */
};

/* Some rows of one block. */
struct gi_tiff_piece {
    int plane, down, across;
    uint32_t block;
    struct gi_rows rows; /* of the page */
};

bool gi_tiff_blocks_select(struct gi_tiff_blocks *blocks, const struct gi_page *page,
                           struct gi_error *err);

bool gi_tiff_blocks_is_sparse(const struct gi_tiff_blocks *blocks, struct gi_tiff_piece piece);

/* If blocks decode whole, the piece is all of the page's rows in one, and `stored` has room for a
 * whole tile. Samples come as gi_unpack_samples takes them. */
bool gi_tiff_blocks_fetch(struct gi_tiff_blocks *blocks, struct gi_tiff_piece piece,
                          uint8_t *stored, struct gi_error *err);

/* Frees what it holds. It can then select a page again. */
void gi_tiff_blocks_release(struct gi_tiff_blocks *blocks);

#endif

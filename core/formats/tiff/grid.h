/* How a TIFF page is cut into blocks. A strip is a block as wide as the page. */
#ifndef GI_CORE_FORMATS_TIFF_GRID_H
#define GI_CORE_FORMATS_TIFF_GRID_H

#include "core/formats/format.h"
#include "core/formats/tiff/handle.h"

struct gi_codec {
    uint16_t tag;
    const char *name;
    uint32_t best_ratio; /* no byte decodes to more than this many; 0 if there is no such bound */
    bool streams;        /* decodes row by row, without holding the whole strip */
    size_t state_bytes;  /* the decoder's own memory, at its usual settings */
};

enum gi_block_access {
    GI_BLOCKS_PLAIN,    /* uncompressed: any rows, straight from the file */
    GI_BLOCKS_WHOLE,    /* decoded a block at a time */
    GI_BLOCKS_STREAMED, /* strips too big for that: decoded row after row */
};

/* The most that is read at once from plain or streamed blocks, unless one row is more. */
enum { GI_TIFF_CHUNK_BYTES = 256 << 10 };

struct gi_tiff_grid {
    const struct gi_codec *codec;
    enum gi_block_access access;
    bool tiled;
    bool bits_reversed;
    bool own_decoder;       /* Deflate or Zstandard: see decompress.h */
    bool to_rgb;            /* from YCbCr; the grid is that of the result */
    uint16_t predictor;     /* the one that libtiff leaves to be undone */
    uint32_t padded_height; /* of a block, if the writer padded the last to match the others */
    int block_width, block_height;
    int across, down, planes;
    int block_channels;
    size_t row_bytes; /* of a block, as stored */
};

/* Readies the current directory for decoding, and fills `grid` and what `page` says of its samples.
 * Refuses what cannot be read right. */
bool gi_tiff_describe(struct gi_tiff *tiff, struct gi_page *page, struct gi_tiff_grid *grid,
                      struct gi_error *err);

/* What a block of `rows` comes to before compression. */
uint64_t gi_tiff_block_bytes(struct gi_tiff *tiff, const struct gi_tiff_grid *grid, int rows);

static inline uint32_t gi_tiff_block(const struct gi_tiff_grid *grid, int plane, int down,
                                     int across)
{
    return (uint32_t)(((int64_t)plane * grid->down + down) * grid->across + across);
}

/* The rows of the page that lie in one row of blocks. */
static inline struct gi_rows gi_tiff_block_rows(const struct gi_tiff_grid *grid,
                                                const struct gi_page *page, int down)
{
    int first = down * grid->block_height;
    return (struct gi_rows){ first, GI_MIN(grid->block_height, page->shape.height - first) };
}

/* Whether a block's rows are the page's rows, as readers deliver them. */
static inline bool gi_tiff_is_direct(const struct gi_tiff_grid *grid, const struct gi_page *page)
{
    return !grid->tiled && !grid->to_rgb && grid->planes == 1 &&
           page->bits == 8 * gi_sample_traits[page->type].bytes;
}

#endif

#include "core/formats/tiff/read.h"

#include "core/codec/stored_samples.h"
#include "core/formats/tiff/blocks.h"
#include "kernels/samples/value.h"

struct gi_tiff_reader {
    struct gi_tiff_blocks blocks;
    struct gi_buffer stored; /* rows of one block, before they are unpacked */
    struct gi_buffer cache;  /* one row of blocks, as delivered */
    int cached_down;
    struct gi_span columns; /* that are delivered */
};

void *gi_tiff_reader_open(int fd, const struct gi_image_file *file)
{
    struct gi_tiff_reader *reader = GI_NEW(struct gi_tiff_reader, 1);
    reader->blocks.fd = fd;
    reader->blocks.file = file;
    return reader;
}

static void release_memory(struct gi_tiff_reader *reader)
{
    gi_tiff_blocks_release(&reader->blocks);
    gi_buffer_free(&reader->stored);
    gi_buffer_free(&reader->cache);
}

void gi_tiff_reader_close(void *state)
{
    release_memory(state);
    free(state);
}

static int chunk_rows(const struct gi_tiff_grid *grid)
{
    return (int)GI_MAX(1, GI_TIFF_CHUNK_BYTES / grid->row_bytes);
}

uint64_t gi_tiff_reader_memory(const struct gi_page *page, const struct gi_tiff_grid *grid,
                               uint64_t largest_block)
{
    const struct gi_codec *codec = grid->codec;
    uint64_t planes = (uint64_t)grid->planes, height = (uint64_t)grid->block_height;
    uint64_t tables = 3 * sizeof(uint64_t) * planes * (uint64_t)grid->across * (uint64_t)grid->down;
    uint64_t handle = (32 << 10) + tables;
    uint64_t chunk = (uint64_t)chunk_rows(grid) * grid->row_bytes, block = height * grid->row_bytes;
    if (grid->access == GI_BLOCKS_PLAIN)
        return handle + chunk;
    /* libtiff holds all of a block's compressed bytes, even while it streams. */
    if (grid->own_decoder && grid->access == GI_BLOCKS_STREAMED)
        largest_block = chunk;
    uint64_t decoder = handle + largest_block + GI_MIN(codec->state_bytes, block + (256 << 10));
    if (grid->access == GI_BLOCKS_STREAMED)
        return handle + chunk + planes * decoder;
    uint64_t cache =
        gi_row_bytes(page->shape, page->type) * GI_MIN(height, (uint64_t)page->shape.height);
    return decoder + cache + (gi_tiff_is_direct(grid, page) ? 0 : block) +
           (codec->streams ? 0 : 2 * block) + (grid->to_rgb ? 3 * block : 0);
}

static bool select_page(struct gi_tiff_reader *reader, const struct gi_page *page,
                        struct gi_error *err)
{
    if (reader->blocks.page == page)
        return true;
    if (reader->blocks.page && reader->blocks.page->reader_bytes > 2 * page->reader_bytes)
        release_memory(reader);
    reader->cached_down = -1;
    return gi_tiff_blocks_select(&reader->blocks, page, err);
}

static size_t delivered_row_bytes(const struct gi_tiff_reader *reader)
{
    return gi_page_row_bytes(reader->blocks.page, reader->columns.count);
}

static uint64_t sparse_sample(const struct gi_page *page)
{
    if (!page->has_nodata)
        return 0;
    if (!isnan(page->nodata) || !gi_sample_traits[page->type].is_float)
        return gi_nodata_for(page->nodata, page->type).bits;
    if (page->type == GI_FLOAT64)
        return 0x7ff8000000000000;
    return page->type == GI_FLOAT32 ? GI_CANONICAL_NAN_BITS : gi_half_from_float(gi_nan());
}

/* Puts a piece at its columns and channels in `samples`. Without `stored` it is sparse. */
static void place(const struct gi_tiff_reader *reader, struct gi_tiff_piece piece,
                  const uint8_t *stored, uint8_t *samples)
{
    const struct gi_tiff_grid *grid = &reader->blocks.grid;
    const struct gi_page *page = reader->blocks.page;
    int x = piece.across * grid->block_width;
    size_t count =
        (size_t)GI_MIN(grid->block_width, page->shape.width - x) * (size_t)grid->block_channels;
    size_t step = (size_t)grid->planes;
    samples +=
        ((size_t)(x - reader->columns.first) * (size_t)page->shape.channels + (size_t)piece.plane) *
        (size_t)gi_sample_traits[page->type].bytes;
    for (size_t row = 0; row < (size_t)piece.rows.count; row++) {
        uint8_t *to = samples + row * delivered_row_bytes(reader);
        if (stored)
            gi_unpack_samples(stored + row * grid->row_bytes, page->bits, count, page->type, to,
                              step);
        else
            gi_fill_samples(sparse_sample(page), count, page->type, to, step);
    }
}

static bool decode_piece(struct gi_tiff_reader *reader, struct gi_tiff_piece piece,
                         uint8_t *samples, struct gi_error *err)
{
    const struct gi_tiff_grid *grid = &reader->blocks.grid;
    if (gi_tiff_blocks_is_sparse(&reader->blocks, piece)) {
        place(reader, piece, NULL, samples);
        return true;
    }
    if (gi_tiff_is_direct(grid, reader->blocks.page))
        return gi_tiff_blocks_fetch(&reader->blocks, piece, samples, err);
    int rows = grid->access == GI_BLOCKS_WHOLE ? grid->block_height : piece.rows.count;
    if (!gi_buffer_reserve(&reader->stored, (size_t)rows * grid->row_bytes, err))
        return gi_error_wrap(err, "%s:", reader->blocks.file->path);
    if (!gi_tiff_blocks_fetch(&reader->blocks, piece, reader->stored.data, err))
        return false;
    place(reader, piece, reader->stored.data, samples);
    return true;
}

/* The rows lie within one row of blocks, and are all of it if blocks decode whole. */
static bool decode_rows(struct gi_tiff_reader *reader, struct gi_rows rows, uint8_t *samples,
                        struct gi_error *err)
{
    const struct gi_tiff_grid *grid = &reader->blocks.grid;
    struct gi_tiff_piece piece = { .down = rows.first / grid->block_height, .rows = rows };
    int last = (reader->columns.first + reader->columns.count - 1) / grid->block_width;
    for (piece.across = reader->columns.first / grid->block_width; piece.across <= last;
         piece.across++) {
        for (piece.plane = 0; piece.plane < grid->planes; piece.plane++) {
            piece.block = gi_tiff_block(grid, piece.plane, piece.down, piece.across);
            if (!decode_piece(reader, piece, samples, err))
                return false;
        }
    }
    return true;
}

static bool copy_from_cache(struct gi_tiff_reader *reader, struct gi_rows rows, uint8_t *samples,
                            struct gi_error *err)
{
    int down = rows.first / reader->blocks.grid.block_height;
    struct gi_rows all = gi_tiff_block_rows(&reader->blocks.grid, reader->blocks.page, down);
    size_t row_bytes = delivered_row_bytes(reader);
    if (reader->cached_down != down) {
        if (!gi_buffer_reserve(&reader->cache, (size_t)all.count * row_bytes, err))
            return gi_error_wrap(err, "%s:", reader->blocks.file->path);
        if (!decode_rows(reader, all, reader->cache.data, err))
            return false;
        reader->cached_down = down;
    }
    memcpy(samples, (uint8_t *)reader->cache.data + (size_t)(rows.first - all.first) * row_bytes,
           (size_t)rows.count * row_bytes);
    return true;
}

bool gi_tiff_reader_read(void *state, const struct gi_page *page, struct gi_rows rows,
                         struct gi_span columns, uint8_t *samples, struct gi_error *err)
{
    struct gi_tiff_reader *reader = state;
    if (!select_page(reader, page, err))
        return false;
    if (columns.first != reader->columns.first || columns.count != reader->columns.count)
        reader->cached_down = -1;
    reader->columns = columns;
    const struct gi_tiff_grid *grid = &reader->blocks.grid;
    bool whole = grid->access == GI_BLOCKS_WHOLE;
    for (int row = rows.first, end = rows.first + rows.count; row < end;) {
        int down = row / grid->block_height;
        struct gi_rows all = gi_tiff_block_rows(grid, page, down);
        struct gi_rows part = { row, GI_MIN(end, all.first + all.count) - row };
        if (!whole)
            part.count = GI_MIN(part.count, chunk_rows(grid));
        bool cached = whole && (part.count < all.count || down == reader->cached_down);
        if (!(cached ? copy_from_cache : decode_rows)(reader, part, samples, err))
            return false;
        row += part.count;
        samples += (size_t)part.count * delivered_row_bytes(reader);
    }
    return true;
}

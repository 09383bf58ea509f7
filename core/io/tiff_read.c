#include "core/io/tiff_read.h"

#include "core/base/memory.h"
#include "core/io/file_bytes.h"
#include "core/io/predictor.h"
#include "core/io/tiff_codec.h"
#include "core/io/unpack.h"
#include "core/io/unzip.h"
#include "kernels/samples/value.h"

/* A handle's place in a streamed plane. Planes that shared one would restart at every turn. */
struct stream {
    struct gi_tiff tiff;
    struct gi_unzip *unzip; /* instead, for zipped strips */
    int next_row;
};

struct gi_tiff_reader {
    int fd;
    const struct gi_image_file *file;
    struct gi_tiff tiff;
    struct gi_unzip *unzip;
    struct gi_buffer spare_row;

    const struct gi_page *page; /* what follows is about this page */
    struct gi_tiff_grid grid;
    struct stream *streams;  /* one for each plane, or NULL */
    struct gi_buffer stored; /* rows of one block, before they are unpacked */
    struct gi_buffer cache;  /* one row of blocks, as delivered */
    int cached_down;
};

/* Some rows of one block. */
struct piece {
    int plane, down, across;
    uint32_t block;
    struct gi_rows rows; /* of the page */
};

struct gi_tiff_reader *gi_tiff_reader_new(int fd, const struct gi_image_file *file)
{
    struct gi_tiff_reader *reader = GI_NEW(struct gi_tiff_reader, 1);
    reader->fd = fd;
    reader->file = file;
    return reader;
}

static void close_streams(struct gi_tiff_reader *reader)
{
    for (int plane = 0; reader->streams && plane < reader->grid.planes; plane++) {
        gi_tiff_close(&reader->streams[plane].tiff);
        gi_unzip_free(reader->streams[plane].unzip);
    }
    free(reader->streams);
    reader->streams = NULL;
}

static void release_memory(struct gi_tiff_reader *reader)
{
    gi_tiff_close(&reader->tiff);
    gi_unzip_free(reader->unzip);
    reader->unzip = NULL;
    gi_buffer_free(&reader->spare_row);
    gi_buffer_free(&reader->stored);
    gi_buffer_free(&reader->cache);
}

void gi_tiff_reader_free(struct gi_tiff_reader *reader)
{
    if (!reader)
        return;
    close_streams(reader);
    release_memory(reader);
    free(reader);
}

static int chunk_rows(const struct gi_tiff_grid *grid)
{
    return (int)GI_MAX(1, GI_TIFF_CHUNK_BYTES / grid->row_bytes);
}

uint64_t gi_tiff_reader_memory(const struct gi_page *page, const struct gi_tiff_grid *grid,
                               uint64_t largest_block)
{
    const struct gi_codec *codec = gi_codec_find(page->codec);
    uint64_t planes = (uint64_t)grid->planes, height = (uint64_t)grid->block_height;
    uint64_t tables = 3 * sizeof(uint64_t) * planes * (uint64_t)grid->across * (uint64_t)grid->down;
    uint64_t handle = (32 << 10) + tables;
    uint64_t chunk = (uint64_t)chunk_rows(grid) * grid->row_bytes, block = height * grid->row_bytes;
    if (grid->access == GI_BLOCKS_PLAIN)
        return handle + chunk;
    /* libtiff holds all of a block's compressed bytes, even while it streams. */
    if (grid->zipped && grid->access == GI_BLOCKS_STREAMED)
        largest_block = chunk;
    uint64_t decoder = handle + largest_block + GI_MIN(codec->state_bytes, block + (256 << 10));
    if (grid->access == GI_BLOCKS_STREAMED)
        return handle + chunk + planes * decoder;
    uint64_t cache =
        gi_row_bytes(page->shape, page->type) * GI_MIN(height, (uint64_t)page->shape.height);
    return decoder + cache + (gi_tiff_is_direct(grid, page) ? 0 : block) +
           (codec->streams ? 0 : 2 * block);
}

/* Brings a handle, open or not, to the reader's page. */
static bool turn_to_page(struct gi_tiff_reader *reader, struct gi_tiff *tiff, struct gi_error *err)
{
    const struct gi_image_file *file = reader->file;
    const struct gi_page *page = reader->page;
    struct gi_page found = { 0 };
    gi_tiff_close(tiff);
    if (!gi_tiff_open(tiff, reader->fd, file->path, file->identity.size, page->directory_at, err))
        return false;
    if (!gi_tiff_describe(tiff, &found, &reader->grid, err))
        return false;
    tiff->decoding = true;
    if (memcmp(&found.shape, &page->shape, sizeof found.shape) != 0 || found.type != page->type ||
        found.bits != page->bits)
        return gi_fail_changed(err, file->path);
    return true;
}

static bool select_page(struct gi_tiff_reader *reader, const struct gi_page *page,
                        struct gi_error *err)
{
    if (reader->page == page)
        return true;
    close_streams(reader);
    if (reader->page && reader->page->reader_bytes > 2 * page->reader_bytes)
        release_memory(reader);
    reader->page = page;
    reader->cached_down = -1;
    return turn_to_page(reader, &reader->tiff, err);
}

static bool fetch_plain(struct gi_tiff_reader *reader, struct piece piece, uint8_t *stored,
                        struct gi_error *err)
{
    const struct gi_tiff_grid *grid = &reader->grid;
    size_t bytes = (size_t)piece.rows.count * grid->row_bytes;
    uint64_t at = TIFFGetStrileOffset(reader->tiff.tif, piece.block) +
                  (uint64_t)(piece.rows.first % grid->block_height) * grid->row_bytes;
    if (!gi_read_at(reader->fd, reader->file->path, stored, bytes, at, err))
        return false;
    if (grid->bits_reversed)
        TIFFReverseBits(stored, (tmsize_t)bytes);
    if (reader->file->byte_swapped)
        gi_swap_samples(stored, bytes, reader->page->bits);
    return true;
}

static struct gi_zipped zipped_block(const struct gi_tiff_reader *reader, struct piece piece)
{
    const struct gi_tiff_grid *grid = &reader->grid;
    uint32_t rows = (uint32_t)gi_tiff_block_rows(grid, reader->page, piece.down).count;
    return (struct gi_zipped){ .fd = reader->fd,
                               .path = reader->file->path,
                               .at = TIFFGetStrileOffset(reader->tiff.tif, piece.block),
                               .bytes = TIFFGetStrileByteCount(reader->tiff.tif, piece.block),
                               .is_zstd = reader->page->codec == COMPRESSION_ZSTD,
                               .bits_reversed = grid->bits_reversed,
                               .padding = (grid->padded_height - rows) * grid->row_bytes };
}

/* Does to unzipped rows what libtiff does to the rows of other codecs. */
static bool restore_rows(struct gi_tiff_reader *reader, uint8_t *stored, int rows,
                         struct gi_error *err)
{
    const struct gi_tiff_grid *grid = &reader->grid;
    size_t channels = (size_t)grid->block_channels, bytes = (size_t)rows * grid->row_bytes;
    struct gi_predictor predictor = { grid->predictor == PREDICTOR_FLOATINGPOINT,
                                      reader->page->bits / 8, channels,
                                      (size_t)grid->block_width * channels };
    if (reader->file->byte_swapped && !predictor.by_bytes)
        gi_swap_samples(stored, bytes, reader->page->bits);
    if (predictor.by_bytes && !gi_buffer_reserve(&reader->spare_row, grid->row_bytes, err))
        return gi_error_wrap(err, "%s:", reader->file->path);
    for (size_t at = 0; at < bytes && grid->predictor != PREDICTOR_NONE; at += grid->row_bytes)
        gi_predictor_undo(predictor, stored + at, reader->spare_row.data);
    return true;
}

static bool fetch_whole(struct gi_tiff_reader *reader, struct piece piece, uint8_t *stored,
                        struct gi_error *err)
{
    const struct gi_tiff_grid *grid = &reader->grid;
    size_t bytes = grid->row_bytes * (size_t)(grid->tiled ? grid->block_height : piece.rows.count);
    if (grid->zipped) {
        if (!reader->unzip)
            reader->unzip = gi_unzip_new();
        return gi_unzip_whole(reader->unzip, zipped_block(reader, piece), stored, bytes, err) &&
               restore_rows(reader, stored, piece.rows.count, err);
    }
    tmsize_t got = (grid->tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
        reader->tiff.tif, piece.block, stored, (tmsize_t)bytes);
    return gi_tiff_check(&reader->tiff, got == (tmsize_t)bytes, err);
}

static bool unzip_row(struct gi_tiff_reader *reader, struct stream *stream, struct piece piece,
                      uint8_t *row, struct gi_error *err)
{
    struct gi_rows strip = gi_tiff_block_rows(&reader->grid, reader->page, piece.down);
    if (!stream->unzip)
        stream->unzip = gi_unzip_new();
    if (stream->next_row == strip.first)
        gi_unzip_begin(stream->unzip, zipped_block(reader, piece));
    bool is_last = stream->next_row == strip.first + strip.count - 1;
    return gi_unzip_next(stream->unzip, row, reader->grid.row_bytes, err) &&
           (!is_last || gi_unzip_end(stream->unzip, err)) && restore_rows(reader, row, 1, err);
}

static bool scan_row(struct gi_tiff_reader *reader, struct stream *stream, struct piece piece,
                     uint8_t *row, struct gi_error *err)
{
    if (!stream->tiff.tif && !turn_to_page(reader, &stream->tiff, err))
        return false;
    int result =
        TIFFReadScanline(stream->tiff.tif, row, (uint32_t)stream->next_row, (uint16_t)piece.plane);
    return gi_tiff_check(&stream->tiff, result > 0, err);
}

static bool fetch_streamed(struct gi_tiff_reader *reader, struct piece piece, uint8_t *stored,
                           struct gi_error *err)
{
    if (!reader->streams)
        reader->streams = GI_NEW(struct stream, (size_t)reader->grid.planes);
    struct stream *stream = &reader->streams[piece.plane];
    int strip_start = piece.down * reader->grid.block_height;
    if (stream->next_row < strip_start || stream->next_row > piece.rows.first)
        stream->next_row = strip_start;
    for (; stream->next_row < piece.rows.first + piece.rows.count; stream->next_row++) {
        /* Codecs cannot skip, so earlier rows are decoded too, and then overwritten. */
        size_t row = (size_t)GI_MAX(stream->next_row - piece.rows.first, 0);
        if (!(reader->grid.zipped ? unzip_row : scan_row)(
                reader, stream, piece, stored + row * reader->grid.row_bytes, err))
            return false;
    }
    return true;
}

static bool fetch(struct gi_tiff_reader *reader, struct piece piece, uint8_t *stored,
                  struct gi_error *err)
{
    if (reader->grid.access == GI_BLOCKS_PLAIN)
        return fetch_plain(reader, piece, stored, err);
    if (reader->grid.access == GI_BLOCKS_WHOLE)
        return fetch_whole(reader, piece, stored, err);
    return fetch_streamed(reader, piece, stored, err);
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
static void place(const struct gi_tiff_reader *reader, struct piece piece, const uint8_t *stored,
                  uint8_t *samples)
{
    const struct gi_tiff_grid *grid = &reader->grid;
    const struct gi_page *page = reader->page;
    int x = piece.across * grid->block_width;
    size_t count =
        (size_t)GI_MIN(grid->block_width, page->shape.width - x) * (size_t)grid->block_channels;
    size_t step = (size_t)grid->planes;
    samples += ((size_t)x * (size_t)page->shape.channels + (size_t)piece.plane) *
               (size_t)gi_sample_traits[page->type].bytes;
    for (size_t row = 0; row < (size_t)piece.rows.count; row++) {
        uint8_t *to = samples + row * gi_row_bytes(page->shape, page->type);
        if (stored)
            gi_unpack_samples(stored + row * grid->row_bytes, page->bits, count, page->type, to,
                              step);
        else
            gi_fill_samples(sparse_sample(page), count, page->type, to, step);
    }
}

static bool decode_piece(struct gi_tiff_reader *reader, struct piece piece, uint8_t *samples,
                         struct gi_error *err)
{
    const struct gi_tiff_grid *grid = &reader->grid;
    if (TIFFGetStrileByteCount(reader->tiff.tif, piece.block) == 0) {
        place(reader, piece, NULL, samples);
        return true;
    }
    if (gi_tiff_is_direct(grid, reader->page))
        return fetch(reader, piece, samples, err);
    int rows = grid->access == GI_BLOCKS_WHOLE ? grid->block_height : piece.rows.count;
    if (!gi_buffer_reserve(&reader->stored, (size_t)rows * grid->row_bytes, err))
        return gi_error_wrap(err, "%s:", reader->file->path);
    if (!fetch(reader, piece, reader->stored.data, err))
        return false;
    place(reader, piece, reader->stored.data, samples);
    return true;
}

/* The rows lie within one row of blocks, and are all of it if blocks decode whole. */
static bool decode_rows(struct gi_tiff_reader *reader, struct gi_rows rows, uint8_t *samples,
                        struct gi_error *err)
{
    const struct gi_tiff_grid *grid = &reader->grid;
    struct piece piece = { .down = rows.first / grid->block_height, .rows = rows };
    for (piece.across = 0; piece.across < grid->across; piece.across++) {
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
    int down = rows.first / reader->grid.block_height;
    struct gi_rows all = gi_tiff_block_rows(&reader->grid, reader->page, down);
    size_t row_bytes = gi_row_bytes(reader->page->shape, reader->page->type);
    if (reader->cached_down != down) {
        if (!gi_buffer_reserve(&reader->cache, (size_t)all.count * row_bytes, err))
            return gi_error_wrap(err, "%s:", reader->file->path);
        if (!decode_rows(reader, all, reader->cache.data, err))
            return false;
        reader->cached_down = down;
    }
    memcpy(samples, (uint8_t *)reader->cache.data + (size_t)(rows.first - all.first) * row_bytes,
           (size_t)rows.count * row_bytes);
    return true;
}

bool gi_tiff_reader_read(struct gi_tiff_reader *reader, const struct gi_page *page,
                         struct gi_rows rows, uint8_t *samples, struct gi_error *err)
{
    if (!select_page(reader, page, err))
        return false;
    const struct gi_tiff_grid *grid = &reader->grid;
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
        samples += (size_t)part.count * gi_row_bytes(page->shape, page->type);
    }
    return true;
}

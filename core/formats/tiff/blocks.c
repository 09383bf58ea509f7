#include "core/formats/tiff/blocks.h"

#include "core/codec/decompress.h"
#include "core/codec/predictor.h"
#include "core/codec/stored_samples.h"
#include "core/formats/tiff/lsm.h"

/* A handle's place in a streamed plane. Planes that shared a handle would keep restarting. */
struct gi_tiff_stream {
    struct gi_tiff tiff;
    struct gi_decompressor *decompressor; /* instead, for Deflate and Zstandard */
    int next_row;
};

static void close_streams(struct gi_tiff_blocks *blocks)
{
    for (int plane = 0; blocks->streams && plane < blocks->grid.planes; plane++) {
        gi_tiff_close(&blocks->streams[plane].tiff);
        gi_decompressor_free(blocks->streams[plane].decompressor);
    }
    free(blocks->streams);
    blocks->streams = NULL;
}

void gi_tiff_blocks_release(struct gi_tiff_blocks *blocks)
{
    close_streams(blocks);
    gi_tiff_close(&blocks->tiff);
    gi_decompressor_free(blocks->decompressor);
    blocks->decompressor = NULL;
    gi_buffer_free(&blocks->spare);
}

/* Brings a handle, open or not, to the selected page. */
static bool open_at_page(struct gi_tiff_blocks *blocks, struct gi_tiff *tiff, struct gi_error *err)
{
    const struct gi_image_file *file = blocks->file;
    const struct gi_page *page = blocks->page;
    struct gi_page found = { 0 };
    gi_tiff_close(tiff);
    if (!gi_tiff_open(tiff, blocks->fd, file->path, file->identity.size, page->address, err))
        return false;
    gi_lsm_mend_strips(tiff, page->address);
    if (!gi_tiff_describe(tiff, &found, &blocks->grid, err))
        return false;
    tiff->decoding = true;
    if (memcmp(&found.shape, &page->shape, sizeof found.shape) != 0 || found.type != page->type ||
        found.bits != page->bits)
        return gi_fail_changed(err, file->path);
    return true;
}

bool gi_tiff_blocks_select(struct gi_tiff_blocks *blocks, const struct gi_page *page,
                           struct gi_error *err)
{
    close_streams(blocks);
    blocks->page = page;
    return open_at_page(blocks, &blocks->tiff, err);
}

/* Old-style JPEG may keep its data elsewhere. */
bool gi_tiff_blocks_is_sparse(const struct gi_tiff_blocks *blocks, struct gi_tiff_piece piece)
{
    return TIFFGetStrileByteCount(blocks->tiff.tif, piece.block) == 0 &&
           blocks->grid.codec->tag != COMPRESSION_OJPEG;
}

static bool fetch_plain(struct gi_tiff_blocks *blocks, struct gi_tiff_piece piece, uint8_t *stored,
                        struct gi_error *err)
{
    const struct gi_tiff_grid *grid = &blocks->grid;
    size_t bytes = (size_t)piece.rows.count * grid->row_bytes;
    uint64_t at = TIFFGetStrileOffset(blocks->tiff.tif, piece.block) +
                  (uint64_t)(piece.rows.first % grid->block_height) * grid->row_bytes;
    if (!gi_read_at(blocks->fd, blocks->file->path, stored, bytes, at, err))
        return false;
    if (grid->bits_reversed)
        TIFFReverseBits(stored, (tmsize_t)bytes);
    return true;
}

static struct gi_compressed_block compressed_block(const struct gi_tiff_blocks *blocks,
                                                   struct gi_tiff_piece piece)
{
    const struct gi_tiff_grid *grid = &blocks->grid;
    uint32_t rows = (uint32_t)gi_tiff_block_rows(grid, blocks->page, piece.down).count;
    return (struct gi_compressed_block){
        .fd = blocks->fd,
        .path = blocks->file->path,
        .at = TIFFGetStrileOffset(blocks->tiff.tif, piece.block),
        .bytes = TIFFGetStrileByteCount(blocks->tiff.tif, piece.block),
        .is_zstd = blocks->grid.codec->tag == COMPRESSION_ZSTD,
        .bits_reversed = grid->bits_reversed,
        .padding = (grid->padded_height - rows) * grid->row_bytes,
    };
}

static bool fetch_whole(struct gi_tiff_blocks *blocks, struct gi_tiff_piece piece, uint8_t *stored,
                        struct gi_error *err)
{
    const struct gi_tiff_grid *grid = &blocks->grid;
    size_t bytes = grid->row_bytes * (size_t)(grid->tiled ? grid->block_height : piece.rows.count);
    if (grid->own_decoder) {
        if (!blocks->decompressor)
            blocks->decompressor = gi_decompressor_new();
        return gi_decompress_whole(blocks->decompressor, compressed_block(blocks, piece), stored,
                                   bytes, err);
    }
    tmsize_t got = (grid->tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
        blocks->tiff.tif, piece.block, stored, (tmsize_t)bytes);
    if (gi_tiff_check(&blocks->tiff, got == (tmsize_t)bytes, err))
        return true;
    if (grid->codec->tag == COMPRESSION_LERC && grid->block_channels > 1 &&
        gi_sample_traits[blocks->page->type].is_float && blocks->tiff.damaged)
        gi_error_set(
            err, GI_BAD_FILE,
            "%s: libtiff cannot decode this LERC block: before 4.7 it lacks the masks that "
            "mark NaN in interleaved bands. If the file is sound, rewrite it with "
            "gdal_translate -co INTERLEAVE=BAND",
            blocks->file->path);
    return false;
}

/* libtiff turns YCbCr whose samples make no plain grid, such as subsampled ones, into RGB. */
static bool fetch_rgb(struct gi_tiff_blocks *blocks, struct gi_tiff_piece piece, uint8_t *stored,
                      struct gi_error *err)
{
    struct gi_tiff *tiff = &blocks->tiff;
    const struct gi_tiff_grid *grid = &blocks->grid;
    size_t count = (size_t)grid->block_width * (size_t)piece.rows.count;
    if (!gi_buffer_reserve(&blocks->spare, count * sizeof(uint32_t), err))
        return gi_error_wrap(err, "%s:", tiff->path);
    TIFFRGBAImage image;
    char cause[1024];
    if (!TIFFRGBAImageBegin(&image, tiff->tif, 1, cause))
        return gi_fail(err, GI_BAD_FILE, "%s: this kind of YCbCr is not supported: %s", tiff->path,
                       cause);
    image.req_orientation = image.orientation = ORIENTATION_TOPLEFT; /* rows stay as stored */
    image.col_offset = piece.across * grid->block_width;
    image.row_offset = piece.rows.first;
    uint32_t *pixels = blocks->spare.data;
    bool ok =
        TIFFRGBAImageGet(&image, pixels, (uint32_t)grid->block_width, (uint32_t)piece.rows.count);
    TIFFRGBAImageEnd(&image);
    for (size_t i = 0; ok && i < count; i++) {
        stored[3 * i] = (uint8_t)TIFFGetR(pixels[i]);
        stored[3 * i + 1] = (uint8_t)TIFFGetG(pixels[i]);
        stored[3 * i + 2] = (uint8_t)TIFFGetB(pixels[i]);
    }
    return gi_tiff_check(tiff, ok, err);
}

static bool decompress_row(struct gi_tiff_blocks *blocks, struct gi_tiff_stream *stream,
                           struct gi_tiff_piece piece, uint8_t *row, struct gi_error *err)
{
    struct gi_rows strip = gi_tiff_block_rows(&blocks->grid, blocks->page, piece.down);
    if (!stream->decompressor)
        stream->decompressor = gi_decompressor_new();
    if (stream->next_row == strip.first)
        gi_decompress_begin(stream->decompressor, compressed_block(blocks, piece));
    bool is_last = stream->next_row == strip.first + strip.count - 1;
    return gi_decompress_next(stream->decompressor, row, blocks->grid.row_bytes, err) &&
           (!is_last || gi_decompress_end(stream->decompressor, err));
}

static bool scan_row(struct gi_tiff_blocks *blocks, struct gi_tiff_stream *stream,
                     struct gi_tiff_piece piece, uint8_t *row, struct gi_error *err)
{
    if (!stream->tiff.tif && !open_at_page(blocks, &stream->tiff, err))
        return false;
    int result =
        TIFFReadScanline(stream->tiff.tif, row, (uint32_t)stream->next_row, (uint16_t)piece.plane);
    return gi_tiff_check(&stream->tiff, result > 0, err);
}

static bool fetch_streamed(struct gi_tiff_blocks *blocks, struct gi_tiff_piece piece,
                           uint8_t *stored, struct gi_error *err)
{
    if (!blocks->streams)
        blocks->streams = GI_NEW(struct gi_tiff_stream, (size_t)blocks->grid.planes);
    struct gi_tiff_stream *stream = &blocks->streams[piece.plane];
    int strip_start = piece.down * blocks->grid.block_height;
    if (stream->next_row < strip_start || stream->next_row > piece.rows.first)
        stream->next_row = strip_start;
    for (; stream->next_row < piece.rows.first + piece.rows.count; stream->next_row++) {
        /* Codecs cannot skip, so earlier rows are decoded too, and then overwritten. */
        size_t row = (size_t)GI_MAX(stream->next_row - piece.rows.first, 0);
        if (!(blocks->grid.own_decoder ? decompress_row : scan_row)(
                blocks, stream, piece, stored + row * blocks->grid.row_bytes, err))
            return false;
    }
    return true;
}

/* libtiff swaps the bytes of all that it decodes, even of data that has no byte order. */
static bool needs_swap(const struct gi_tiff_blocks *blocks)
{
    const struct gi_tiff_grid *grid = &blocks->grid;
    const struct gi_page *page = blocks->page;
    bool by_libtiff = page->compressed && !grid->own_decoder;
    bool is_bit_stream = page->bits == 24 && page->type != GI_FLOAT32;
    bool has_order = !is_bit_stream && grid->predictor != PREDICTOR_FLOATINGPOINT;
    return blocks->file->byte_swapped && has_order != by_libtiff;
}

static bool restore_rows(struct gi_tiff_blocks *blocks, uint8_t *stored, int rows,
                         struct gi_error *err)
{
    const struct gi_tiff_grid *grid = &blocks->grid;
    size_t channels = (size_t)grid->block_channels, bytes = (size_t)rows * grid->row_bytes;
    struct gi_predictor predictor = { grid->predictor == PREDICTOR_FLOATINGPOINT,
                                      blocks->page->bits / 8, channels,
                                      (size_t)grid->block_width * channels };
    if (needs_swap(blocks))
        gi_swap_samples(stored, bytes, blocks->page->bits);
    if (predictor.by_bytes && !gi_buffer_reserve(&blocks->spare, grid->row_bytes, err))
        return gi_error_wrap(err, "%s:", blocks->file->path);
    for (size_t at = 0; at < bytes && grid->predictor != PREDICTOR_NONE; at += grid->row_bytes)
        gi_predictor_undo(predictor, stored + at, blocks->spare.data);
    return true;
}

bool gi_tiff_blocks_fetch(struct gi_tiff_blocks *blocks, struct gi_tiff_piece piece,
                          uint8_t *stored, struct gi_error *err)
{
    const struct gi_tiff_grid *grid = &blocks->grid;
    if (grid->to_rgb)
        return fetch_rgb(blocks, piece, stored, err);
    bool ok = grid->access == GI_BLOCKS_PLAIN   ? fetch_plain(blocks, piece, stored, err)
              : grid->access == GI_BLOCKS_WHOLE ? fetch_whole(blocks, piece, stored, err)
                                                : fetch_streamed(blocks, piece, stored, err);
    return ok && restore_rows(blocks, stored, piece.rows.count, err);
}

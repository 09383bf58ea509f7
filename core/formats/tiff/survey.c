#include "core/formats/tiff/survey.h"

#include "core/codec/decompress.h"
#include "core/formats/tiff/read.h"

/* Some codecs pack a constant block of any size into a few bytes. Past both of these, such a block
 * is believed only if its own header agrees. */
enum { DOUBTFUL_BYTES = 1 << 20, DOUBTFUL_RATIO = 4096 };

/* Totals over a page's blocks. */
struct survey {
    uint64_t first_at, decoded_bytes, largest_block;
    bool side_by_side;
};

static uint32_t little_endian(const uint8_t *bytes)
{
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* TIFF may wrap a LERC block in Deflate or Zstandard. */
static bool lerc_agrees(struct gi_tiff *tiff, uint64_t at, uint64_t bytes, uint64_t width,
                        uint64_t rows)
{
    uint8_t head[22] = { 0 };
    uint32_t wrapping = LERC_ADD_COMPRESSION_NONE;
    struct gi_error unused;
    TIFFGetField(tiff->tif, TIFFTAG_LERC_ADD_COMPRESSION, &wrapping);
    if (wrapping == LERC_ADD_COMPRESSION_NONE) {
        gi_read_up_to(tiff->fd, head, sizeof head, at);
    } else {
        struct gi_decompressor *decompressor = gi_decompressor_new();
        gi_decompress_begin(decompressor, (struct gi_compressed_block){
                                              .fd = tiff->fd,
                                              .path = tiff->path,
                                              .at = at,
                                              .bytes = bytes,
                                              .is_zstd = wrapping == LERC_ADD_COMPRESSION_ZSTD });
        gi_decompress_next(decompressor, head, sizeof head, &unused);
        gi_decompressor_free(decompressor);
    }
    const uint8_t *size = head + (little_endian(head + 6) >= 3 ? 14 : 10); /* after a checksum */
    return memcmp(head, "Lerc2 ", 6) == 0 && little_endian(size) == rows &&
           little_endian(size + 4) == width;
}

/* Only lossless WebP packs so well. Its sides take 14 bits each. */
static bool webp_agrees(struct gi_tiff *tiff, uint64_t at, uint64_t width, uint64_t rows)
{
    uint8_t head[25] = { 0 };
    gi_read_up_to(tiff->fd, head, sizeof head, at);
    uint32_t sides = little_endian(head + 21);
    return memcmp(head + 8, "WEBPVP8L", 8) == 0 && (sides & 0x3fff) + 1 == width &&
           (sides >> 14 & 0x3fff) + 1 == rows;
}

static bool header_agrees(struct gi_tiff *tiff, const struct gi_tiff_grid *grid, uint64_t at,
                          uint64_t bytes, uint64_t rows)
{
    uint64_t width = (uint64_t)grid->block_width;
    if (grid->codec->tag == COMPRESSION_LERC)
        return lerc_agrees(tiff, at, bytes, width, rows);
    if (grid->codec->tag == COMPRESSION_WEBP)
        return webp_agrees(tiff, at, width, rows);
    uint8_t head[12] = { 0 };
    gi_read_up_to(tiff->fd, head, sizeof head, at);
    return grid->codec->tag == COMPRESSION_JBIG &&
           __builtin_bswap32(little_endian(head + 4)) == width &&
           __builtin_bswap32(little_endian(head + 8)) >= rows;
}

static bool survey_block(struct gi_tiff *tiff, const struct gi_tiff_grid *grid, uint32_t block,
                         uint64_t decoded_bytes, struct survey *survey, struct gi_error *err)
{
    const struct gi_codec *codec = grid->codec;
    uint64_t at = TIFFGetStrileOffset(tiff->tif, block);
    uint64_t bytes = TIFFGetStrileByteCount(tiff->tif, block);
    survey->side_by_side &= bytes > 0 && at == survey->first_at + survey->decoded_bytes;
    if (bytes == 0)
        return gi_tiff_claim(tiff, 1, err); /* its entry in the table */
    if (at == 0)
        return gi_fail(err, GI_BAD_FILE, "%s: damaged TIFF: block %u has no place in the file",
                       tiff->path, block);
    uint32_t ratio = codec->best_ratio;
    if (ratio && decoded_bytes / ratio > bytes)
        return gi_fail_too_few_bytes(err, tiff->path);
    if (codec->tag == COMPRESSION_NONE)
        bytes = decoded_bytes; /* some writers count a last strip as a full one */
    if (at > tiff->size || bytes > tiff->size - at)
        return gi_fail(err, GI_BAD_FILE,
                       "%s: the file is cut short: it claims more pixels than it holds",
                       tiff->path);
    if (!ratio && decoded_bytes > DOUBTFUL_BYTES && decoded_bytes / DOUBTFUL_RATIO > bytes &&
        !header_agrees(tiff, grid, at, bytes, decoded_bytes / grid->row_bytes))
        return gi_fail_too_few_bytes(err, tiff->path);
    survey->decoded_bytes += decoded_bytes;
    survey->largest_block = GI_MAX(survey->largest_block, bytes);
    /* Refuses a small file whose blocks all point to the same bytes. */
    return gi_tiff_claim(tiff, ratio ? GI_MAX(decoded_bytes / ratio, 1) : 1, err);
}

bool gi_tiff_survey_blocks(struct gi_tiff *tiff, const struct gi_tiff_grid *grid,
                           struct gi_page *page, struct gi_error *err)
{
    struct survey survey = { .first_at = TIFFGetStrileOffset(tiff->tif, 0), .side_by_side = true };
    for (int plane = 0; plane < grid->planes; plane++) {
        for (int down = 0; down < grid->down; down++) {
            int rows =
                grid->tiled ? grid->block_height : gi_tiff_block_rows(grid, page, down).count;
            for (int across = 0; across < grid->across; across++)
                if (!survey_block(tiff, grid, gi_tiff_block(grid, plane, down, across),
                                  gi_tiff_block_bytes(tiff, grid, rows), &survey, err))
                    return false;
        }
    }
    if (survey.side_by_side && !page->compressed && !grid->bits_reversed &&
        gi_tiff_is_direct(grid, page))
        page->pixels_at = survey.first_at;
    else
        page->reader_bytes = gi_tiff_reader_memory(page, grid, survey.largest_block);
    page->tile_width = grid->tiled ? grid->block_width : 0;
    page->block_rows = page->compressed ? GI_MIN(grid->block_height, page->shape.height) : 1;
    return true;
}

#include "core/formats/png/fast_rows.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <png.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/codec/stored_samples.h"

enum {
    INPUT_BYTES = 32 << 10,
    CRC_BYTES = 4,
    CHUNK_HEAD_BYTES = 8, /* the length and the type */
    LARGEST_PIXEL = 8,    /* bytes */
    BLOCK_BYTES = 32,     /* a loop of this fixed length is vectorized */
};

struct gi_png_rows {
    int fd;
    const struct gi_page *page;
    int next_row;
    struct inflate_state inflate;

    uint64_t at;         /* in the file, of what follows `input` */
    size_t filled, used; /* of `input` */
    uint32_t chunk_left, crc;
    uint8_t input[INPUT_BYTES];
    uint8_t lines[]; /* two rows as stored, each after its filter type */
};

static size_t line_bytes(const struct gi_page *page)
{
    return 1 + GI_ROUND_UP(gi_row_bytes(page->shape, page->type), BLOCK_BYTES);
}

size_t gi_png_rows_memory(const struct gi_page *page)
{
    return sizeof(struct gi_png_rows) + 2 * line_bytes(page);
}

struct gi_png_rows *gi_png_rows_new(int fd, const struct gi_page *page)
{
    struct gi_png_rows *decoder = calloc(1, gi_png_rows_memory(page));
    if (decoder) {
        decoder->fd = fd;
        decoder->page = page;
    }
    return decoder;
}

/* Makes at least `bytes` of the file available at input + used. */
static bool have_input(struct gi_png_rows *decoder, size_t bytes)
{
    size_t left = decoder->filled - decoder->used;
    if (left >= bytes)
        return true;
    memmove(decoder->input, decoder->input + decoder->used, left);
    ssize_t got = pread(decoder->fd, decoder->input + left, INPUT_BYTES - left, (off_t)decoder->at);
    if (got <= 0)
        return false;
    decoder->at += (uint64_t)got;
    decoder->filled = left + (size_t)got;
    decoder->used = 0;
    return decoder->filled >= bytes;
}

static bool begin_chunk(struct gi_png_rows *decoder)
{
    if (!have_input(decoder, CHUNK_HEAD_BYTES))
        return false;
    const uint8_t *head = decoder->input + decoder->used, *type = head + 4;
    decoder->used += CHUNK_HEAD_BYTES;
    decoder->chunk_left = png_get_uint_32(head);
    decoder->crc = crc32_gzip_refl(0, type, 4);
    return memcmp(type, "IDAT", 4) == 0;
}

static bool end_chunk(struct gi_png_rows *decoder)
{
    if (decoder->chunk_left > 0 || !have_input(decoder, CRC_BYTES))
        return false;
    const uint8_t *stored = decoder->input + decoder->used;
    decoder->used += CRC_BYTES;
    return png_get_uint_32(stored) == decoder->crc;
}

/* Hands the next piece of the IDAT chunks to the inflater. */
static bool feed(struct gi_png_rows *decoder)
{
    while (decoder->chunk_left == 0)
        if (!end_chunk(decoder) || !begin_chunk(decoder))
            return false;
    if (!have_input(decoder, 1))
        return false;
    uint32_t bytes = (uint32_t)GI_MIN(decoder->filled - decoder->used, decoder->chunk_left);
    decoder->inflate.next_in = decoder->input + decoder->used;
    decoder->inflate.avail_in = bytes;
    decoder->crc = crc32_gzip_refl(decoder->crc, decoder->inflate.next_in, bytes);
    decoder->used += bytes;
    decoder->chunk_left -= bytes;
    return true;
}

/* Inflates until `data` is full or the stream ends. inflate.avail_out tells which. */
static bool inflate_into(struct gi_png_rows *decoder, uint8_t *data, size_t bytes)
{
    struct inflate_state *inflate = &decoder->inflate;
    inflate->next_out = data;
    inflate->avail_out = (uint32_t)bytes;
    for (;;) {
        uint32_t in = inflate->avail_in, out = inflate->avail_out;
        if (isal_inflate(inflate) != ISAL_DECOMP_OK)
            return false;
        if (inflate->avail_out == 0 || inflate->block_state == ISAL_BLOCK_FINISH)
            return true;
        bool is_stuck = inflate->avail_in == in && inflate->avail_out == out;
        if (is_stuck && (in > 0 || !feed(decoder)))
            return false;
    }
}

/* Whichever neighbour is nearest to left + above - corner, in that order on a tie. Written without
 * absolute values, so that it compiles to a few conditional moves. */
static inline int paeth(int left, int above, int corner)
{
    int low = GI_MIN(left, above), high = GI_MAX(left, above), split = 3 * corner - left - above;
    int nearest = high <= split ? low : corner;
    return split <= low ? high : nearest;
}

/* `filter` and `pixel` must be constants, so that a pixel's bytes stay in registers. */
static inline __attribute__((always_inline)) void undo_along_row(int filter, size_t pixel,
                                                                 uint8_t *restrict row,
                                                                 const uint8_t *restrict above,
                                                                 size_t bytes)
{
    int left[LARGEST_PIXEL] = { 0 }, corner[LARGEST_PIXEL] = { 0 };
    for (size_t x = 0; x < bytes; x += pixel) {
#pragma GCC unroll 8
        for (size_t i = 0; i < pixel; i++) {
            int up = above[x + i];
            int predicted = filter == PNG_FILTER_VALUE_SUB   ? left[i]
                            : filter == PNG_FILTER_VALUE_AVG ? (left[i] + up) >> 1
                                                             : paeth(left[i], up, corner[i]);
            left[i] = row[x + i] = (uint8_t)(row[x + i] + predicted);
            corner[i] = up;
        }
    }
}

#define UNDO_CASE(pixel)                                                      \
    case pixel:                                                               \
        if (filter == PNG_FILTER_VALUE_SUB)                                   \
            undo_along_row(PNG_FILTER_VALUE_SUB, pixel, row, above, bytes);   \
        else if (filter == PNG_FILTER_VALUE_AVG)                              \
            undo_along_row(PNG_FILTER_VALUE_AVG, pixel, row, above, bytes);   \
        else                                                                  \
            undo_along_row(PNG_FILTER_VALUE_PAETH, pixel, row, above, bytes); \
        return true

static bool undo_filter(int filter, size_t pixel, uint8_t *restrict row,
                        const uint8_t *restrict above, size_t bytes)
{
    if (filter == PNG_FILTER_VALUE_UP)
        for (size_t x = 0; x < bytes; x += BLOCK_BYTES)
            for (size_t i = 0; i < BLOCK_BYTES; i++)
                row[x + i] += above[x + i];
    if (filter == PNG_FILTER_VALUE_NONE || filter == PNG_FILTER_VALUE_UP)
        return true;
    switch (filter < PNG_FILTER_VALUE_LAST ? pixel : 0) {
        UNDO_CASE(1);
        UNDO_CASE(2);
        UNDO_CASE(3);
        UNDO_CASE(4);
        UNDO_CASE(6);
        UNDO_CASE(8);
    default:
        return false;
    }
}

static bool start(struct gi_png_rows *decoder)
{
    isal_inflate_init(&decoder->inflate);
    decoder->inflate.crc_flag = ISAL_ZLIB;
    decoder->at = decoder->page->address;
    decoder->filled = decoder->used = 0;
    decoder->next_row = 0;
    memset(decoder->lines, 0, 2 * line_bytes(decoder->page));
    return begin_chunk(decoder);
}

/* The stream must end with the last row, which makes the inflater verify its checksum. */
static bool finish(struct gi_png_rows *decoder)
{
    uint8_t excess;
    return inflate_into(decoder, &excess, 1) && decoder->inflate.avail_out == 1 &&
           end_chunk(decoder);
}

bool gi_png_rows_read(struct gi_png_rows *decoder, struct gi_rows rows, uint8_t *samples)
{
    const struct gi_page *page = decoder->page;
    size_t bytes = gi_row_bytes(page->shape, page->type), pitch = line_bytes(page);
    if ((decoder->next_row == 0 || decoder->next_row > rows.first) && !start(decoder))
        return false;
    for (; decoder->next_row < rows.first + rows.count; decoder->next_row++) {
        size_t y = (size_t)decoder->next_row;
        uint8_t *line = decoder->lines + y % 2 * pitch,
                *above = decoder->lines + (y + 1) % 2 * pitch;
        if (!inflate_into(decoder, line, 1 + bytes) || decoder->inflate.avail_out > 0 ||
            !undo_filter(line[0], gi_page_row_bytes(page, 1), line + 1, above + 1, bytes))
            return false;
        if (decoder->next_row < rows.first)
            continue;
        memcpy(samples, line + 1, bytes);
        if (GI_LITTLE_ENDIAN)
            gi_swap_samples(samples, bytes, page->bits);
        samples += bytes;
    }
    return decoder->next_row < page->shape.height || finish(decoder);
}

/* Decodes PNG files with libpng's row interface, which leaves values as they are stored. The rows
 * of ordinary files go through fast_rows.c instead. */
#include <png.h>

#include "core/base/memory.h"
#include "core/codec/stored_samples.h"
#include "core/formats/kept.h"
#include "core/formats/png/fast_rows.h"

enum {
    WINDOW_BYTES = 32 << 10,
    INFLATE_BYTES = 64 << 10,
    SIGNATURE_BYTES = 8,
    CHUNK_FRAME_BYTES = 12,
    DEFLATE_BEST_RATIO = 1032
};

struct reader {
    int fd;
    const struct gi_image_file *file;
    struct gi_error *err; /* of the call under way */
    struct gi_png_rows *fast;
    bool fast_gave_up;
    png_structp png;
    png_infop info;
    struct gi_page page;
    bool has_key;
    png_color_16 key; /* the colour that tRNS makes transparent */
    int passes, next_row;
    struct gi_buffer whole; /* an interlaced image has no row finished before its last pass */

    uint64_t at;
    size_t window_bytes, window_used;
    uint8_t window[WINDOW_BYTES];
};

static void *open_reader(int fd, const struct gi_image_file *file)
{
    struct reader *reader = GI_NEW(struct reader, 1);
    reader->fd = fd;
    reader->file = file;
    return reader;
}

static void close_reader(void *state)
{
    struct reader *reader = state;
    png_destroy_read_struct(&reader->png, &reader->info, NULL);
    gi_buffer_free(&reader->whole);
    free(reader->fast);
    free(reader);
}

static void on_error(png_structp png, const char *message)
{
    struct reader *reader = png_get_error_ptr(png);
    gi_error_set(reader->err, GI_BAD_FILE, "%s: damaged PNG: %s", reader->file->path, message);
    png_longjmp(png, 1);
}

/* libpng only warns of a wrong Adler-32 that it meets after the last row's data. */
static void on_warning(png_structp png, const char *message)
{
    if (strstr(message, "IDAT: incorrect data check") || strstr(message, "IDAT: ADLER32"))
        on_error(png, message);
}

static bool refill(struct reader *reader)
{
    const struct gi_image_file *file = reader->file;
    reader->window_bytes = GI_MAX(1, GI_MIN(WINDOW_BYTES, file->identity.size - reader->at));
    reader->window_used = 0;
    uint64_t at = reader->at;
    reader->at += reader->window_bytes;
    return gi_read_at(reader->fd, file->path, reader->window, reader->window_bytes, at,
                      reader->err);
}

static void on_read(png_structp png, png_bytep data, size_t bytes)
{
    struct reader *reader = png_get_io_ptr(png);
    while (bytes > 0) {
        if (reader->window_used == reader->window_bytes && !refill(reader))
            png_longjmp(png, 1);
        size_t part = GI_MIN(bytes, reader->window_bytes - reader->window_used);
        memcpy(data, reader->window + reader->window_used, part);
        reader->window_used += part;
        data += part;
        bytes -= part;
    }
}

/* May leave by longjmp. */
static bool read_header(struct reader *reader)
{
    png_structp png = reader->png;
    png_infop info = reader->info;
    struct gi_page *page = &reader->page;
    png_set_read_fn(png, reader, on_read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); /* skip ancillary chunks */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "pHYs", 1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, (png_const_bytep) "acTL", 1);
    png_read_info(png, info);
    if (!gi_accept_shape(reader->file->path, png_get_image_width(png, info),
                         png_get_image_height(png, info), png_get_channels(png, info), &page->shape,
                         reader->err))
        return false;
    uint64_t stored_bytes = png_get_rowbytes(png, info) * (uint64_t)page->shape.height;
    if (stored_bytes / DEFLATE_BEST_RATIO > reader->file->identity.size)
        return gi_fail_too_few_bytes(reader->err, reader->file->path);

    png_color_16p key = NULL;
    bool palette = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
    reader->has_key = !palette && png_get_tRNS(png, info, NULL, NULL, &key) && key;
    if (reader->has_key)
        reader->key = *key;
    page->bits = palette ? 8 : png_get_bit_depth(png, info);
    page->type = page->bits == 16 ? GI_UINT16 : GI_UINT8;
    if (palette)
        png_set_palette_to_rgb(png);
    else
        png_set_packing(png);
    if (GI_LITTLE_ENDIAN)
        png_set_swap(png);
    reader->passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    page->shape.channels = png_get_channels(png, info);
    /* libpng has stopped after the length and the type of the first IDAT chunk. */
    if (!palette && page->bits >= 8 && reader->passes == 1)
        page->address = reader->at - (reader->window_bytes - reader->window_used) - 8;
    return true;
}

static bool restart(struct reader *reader)
{
    png_destroy_read_struct(&reader->png, &reader->info, NULL);
    reader->at = reader->window_bytes = reader->window_used = 0;
    reader->next_row = 0;
    reader->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, reader, on_error, on_warning);
    reader->info = png_create_info_struct(reader->png);
    if (!reader->info)
        return gi_fail(reader->err, GI_BAD_DEVICE, "%s: out of memory", reader->file->path);
    if (setjmp(png_jmpbuf(reader->png)))
        return false;
    return read_header(reader);
}

/* Nearly every PNG ends with its end chunk. In the rest, it is found by walking the chunks. */
static bool check_end(int fd, const struct gi_image_file *file, struct gi_error *err)
{
    uint8_t head[8];
    uint64_t size = file->identity.size;
    if (!gi_read_at(fd, file->path, head, sizeof head, size - CHUNK_FRAME_BYTES, err))
        return false;
    for (uint64_t at = SIGNATURE_BYTES; memcmp(head, "\0\0\0\0IEND", sizeof head) != 0;
         at += CHUNK_FRAME_BYTES + (uint64_t)png_get_uint_32(head)) {
        if (at + CHUNK_FRAME_BYTES > size)
            return gi_fail_cut_short(err, file->path);
        if (!gi_read_at(fd, file->path, head, sizeof head, at, err))
            return false;
    }
    return true;
}

static struct gi_resolution resolution_of(const struct reader *reader)
{
    png_uint_32 x = 0, y = 0;
    int unit = PNG_RESOLUTION_UNKNOWN;
    png_get_pHYs(reader->png, reader->info, &x, &y, &unit);
    uint32_t per = unit == PNG_RESOLUTION_METER ? 100 : 1;
    return gi_resolution_of((struct gi_ratio){ x, per }, (struct gi_ratio){ y, per },
                            unit == PNG_RESOLUTION_METER ? GI_PER_CENTIMETRE : GI_PER_ANY_UNIT);
}

static void note_meaning(const struct reader *reader, struct gi_image_file *file,
                         struct gi_page *page)
{
    page->alpha = page->shape.channels % 2 == 0 ? GI_ALPHA : GI_NO_ALPHA;
    const double colour[] = { page->shape.channels == 1 ? reader->key.gray : reader->key.red,
                              reader->key.green, reader->key.blue };
    page->colour_is_mask = reader->has_key;
    if (reader->has_key)
        page->hole_colour = gi_image_file_keep(file, colour, sizeof colour);
    png_unknown_chunkp animation = NULL;
    if (png_get_unknown_chunks(reader->png, reader->info, &animation) > 0 && animation->size >= 4 &&
        png_get_uint_32(animation->data) > 1)
        file->caution = "of an animated PNG, only the first frame is read";
}

static bool probe(int fd, struct gi_image_file *file, struct gi_error *err)
{
    struct reader *reader = open_reader(fd, file);
    reader->err = err;
    bool ok = restart(reader) && check_end(fd, file, err);
    if (ok) {
        struct gi_page *page = GI_APPEND(file->pages, file->page_count);
        *page = reader->page;
        struct gi_page_tags tags = { .resolution = resolution_of(reader) };
        page->tags = gi_tag_pool_add(&file->tag_pool, &tags);
        note_meaning(reader, file, page);
        page->compressed = true;
        page->codec = "deflate";
        page->block_rows = page->shape.height;
        /* libpng keeps two rows of its own. */
        uint64_t rows = 2 + (reader->passes > 1 ? (uint64_t)page->shape.height : 0);
        uint64_t libpng_bytes = INFLATE_BYTES + rows * gi_row_bytes(page->shape, page->type);
        page->reader_bytes = sizeof *reader + GI_MAX(libpng_bytes, gi_png_rows_memory(page));
    }
    close_reader(reader);
    return ok;
}

/* Rows before the wanted ones are decoded too, and then overwritten. May leave by longjmp. */
static void read_passes(struct reader *reader, struct gi_rows rows, uint8_t *samples)
{
    size_t row_bytes = gi_row_bytes(reader->page.shape, reader->page.type);
    int end = rows.first + rows.count;
    for (int pass = 0; pass < reader->passes; pass++)
        for (int row = reader->next_row; row < end; row++)
            png_read_row(reader->png, samples + (size_t)GI_MAX(row - rows.first, 0) * row_bytes,
                         NULL);
    reader->next_row = end;
}

static bool decode(struct reader *reader, struct gi_rows rows, uint8_t *samples)
{
    if (setjmp(png_jmpbuf(reader->png)))
        return false;
    read_passes(reader, rows, samples);
    return true;
}

static bool rewind_for(struct reader *reader, int row)
{
    const struct gi_page *probed = reader->file->pages;
    if (reader->png && reader->next_row <= row)
        return true;
    if (!restart(reader))
        return false;
    if (memcmp(&reader->page.shape, &probed->shape, sizeof probed->shape) != 0 ||
        reader->page.type != probed->type)
        return gi_fail_changed(reader->err, reader->file->path);
    return true;
}

static bool read_fast(struct reader *reader, const struct gi_page *page, struct gi_rows rows,
                      uint8_t *samples)
{
    if (!page->address || reader->fast_gave_up)
        return false;
    if (!reader->fast)
        reader->fast = gi_png_rows_new(reader->fd, page);
    if (reader->fast && gi_png_rows_read(reader->fast, rows, samples))
        return true;
    free(reader->fast);
    reader->fast = NULL;
    reader->fast_gave_up = true;
    return false;
}

static bool read_rows(void *state, const struct gi_page *page, struct gi_rows rows,
                      struct gi_span columns, uint8_t *samples, struct gi_error *err)
{
    (void)columns;
    struct reader *reader = state;
    struct gi_rows all = { 0, page->shape.height };
    size_t row_bytes = gi_row_bytes(page->shape, page->type);
    if (read_fast(reader, page, rows, samples))
        return true;
    reader->err = err;
    if (!reader->whole.data) {
        if (!rewind_for(reader, rows.first))
            return false;
        if (reader->passes == 1 || rows.count == all.count)
            return decode(reader, rows, samples);
        if (!gi_buffer_reserve(&reader->whole, (size_t)all.count * row_bytes, err))
            return gi_error_wrap(err, "%s:", reader->file->path);
        if (!decode(reader, all, reader->whole.data))
            return false;
    }
    memcpy(samples, (uint8_t *)reader->whole.data + (size_t)rows.first * row_bytes,
           (size_t)rows.count * row_bytes);
    return true;
}

static bool sniff(const uint8_t head[GI_SNIFF_BYTES])
{
    return memcmp(head, "\x89PNG", 4) == 0;
}

const struct gi_decoder gi_png_decoder = {
    .sniff = sniff, .probe = probe, .open = open_reader, .read = read_rows, .close = close_reader
};

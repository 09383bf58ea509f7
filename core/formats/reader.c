#include "core/formats/reader.h"

#include <assert.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/codec/stored_samples.h"

/* Bytes that need swapping are read in parts that stay in the processor's cache. */
enum { SWAP_BYTES = 512 << 10 };
/* Reading past fewer bytes in each row is quicker than a system call for each. */
enum { WORTH_SKIPPING_BYTES = 8 << 10 };

struct gi_reader {
    int fd;
    const struct gi_image_file *file;
    void *state, *mask_state; /* the decoder's, made when first needed */
};

/* Stamping all of its files again would cost too much, so this finds only a replaced folder. */
static int reopen_folder(const struct gi_image_file *file, struct gi_file_identity *now,
                         struct gi_error *err)
{
    struct stat status = { 0 };
    int fd = open(file->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) != 0)
        gi_error_from_errno(err, file->path, "open");
    *now = file->identity;
    now->inode = status.st_ino;
    return fd;
}

struct gi_reader *gi_reader_open(const struct gi_image_file *file, struct gi_error *err)
{
    struct gi_file_identity now;
    int fd = file->format->folder_markers ? reopen_folder(file, &now, err)
                                          : gi_open_input(file->path, &now, err);
    if (fd < 0)
        return NULL;
    if (memcmp(&now, &file->identity, sizeof now) != 0) {
        close(fd);
        (void)gi_fail_changed(err, file->path);
        return NULL;
    }
    struct gi_reader *reader = GI_NEW(struct gi_reader, 1);
    reader->fd = fd;
    reader->file = file;
    return reader;
}

static bool read_run(const struct gi_reader *reader, const struct gi_page *page, uint64_t at,
                     size_t bytes, uint8_t *samples, struct gi_error *err)
{
    if (!reader->file->byte_swapped)
        return gi_read_at(reader->fd, reader->file->path, samples, bytes, at, err);
    for (size_t done = 0; done < bytes; done += SWAP_BYTES) {
        size_t part = GI_MIN(bytes - done, SWAP_BYTES);
        if (!gi_read_at(reader->fd, reader->file->path, samples + done, part, at + done, err))
            return false;
        gi_swap_samples(samples + done, part, page->bits);
    }
    return true;
}

static bool read_in_place(const struct gi_reader *reader, const struct gi_page *page,
                          struct gi_rows rows, struct gi_span columns, uint8_t *samples,
                          struct gi_error *err)
{
    size_t pitch = gi_row_bytes(page->shape, page->type);
    size_t bytes = gi_page_row_bytes(page, columns.count);
    uint64_t at =
        page->pixels_at + (uint64_t)rows.first * pitch + gi_page_row_bytes(page, columns.first);
    if (bytes == pitch)
        return read_run(reader, page, at, bytes * (size_t)rows.count, samples, err);
    for (size_t row = 0; row < (size_t)rows.count; row++)
        if (!read_run(reader, page, at + row * pitch, bytes, samples + row * bytes, err))
            return false;
    return true;
}

static void close_decoder(const struct gi_reader *reader, void **state)
{
    if (*state)
        reader->file->format->decoder->close(*state);
    *state = NULL;
}

struct gi_span gi_reader_columns(const struct gi_page *page, struct gi_span wanted)
{
    int width = page->shape.width, tile = page->tile_width;
    if (page->pixels_at && gi_page_row_bytes(page, width - wanted.count) >= WORTH_SKIPPING_BYTES)
        return wanted;
    if (tile == 0 || tile >= width)
        return (struct gi_span){ 0, width };
    int first = wanted.first / tile * tile, end = GI_ROUND_UP(wanted.first + wanted.count, tile);
    return (struct gi_span){ first, GI_MIN(end, width) - first };
}

bool gi_reader_read(struct gi_reader *reader, int page, struct gi_rows rows, void *samples,
                    struct gi_error *err)
{
    struct gi_span all = { 0, reader->file->pages[page].shape.width };
    return gi_reader_read_part(reader, page, rows, all, samples, err);
}

const struct gi_page *gi_reader_page(const struct gi_reader *reader, int page)
{
    assert(page >= 0 && page < reader->file->page_count);
    return &reader->file->pages[page];
}

static bool read_page(const struct gi_reader *reader, void **state, const struct gi_page *source,
                      struct gi_rows rows, struct gi_span columns, void *samples,
                      struct gi_error *err)
{
    assert(rows.first >= 0 && rows.count >= 0 && rows.first + rows.count <= source->shape.height);
    if (rows.count == 0)
        return true;
    if (source->pixels_at) {
        close_decoder(reader, state);
        return read_in_place(reader, source, rows, columns, samples, err);
    }
    const struct gi_decoder *decoder = reader->file->format->decoder;
    if (!*state)
        *state = decoder->open(reader->fd, reader->file);
    if (decoder->read(*state, source, rows, columns, samples, err))
        return true;
    close_decoder(reader, state);
    return false;
}

/* A write sets the mtime before it changes any byte, so a check after each read misses none. */
static bool check_unchanged(const struct gi_reader *reader, struct gi_error *err)
{
    const struct gi_image_file *file = reader->file;
    return file->format->folder_markers || gi_file_is_unchanged(reader->fd, &file->identity) ||
           gi_fail_changed(err, file->path);
}

bool gi_reader_read_part(struct gi_reader *reader, int page, struct gi_rows rows,
                         struct gi_span columns, void *samples, struct gi_error *err)
{
    return read_page(reader, &reader->state, gi_reader_page(reader, page), rows, columns, samples,
                     err) &&
           check_unchanged(reader, err);
}

bool gi_reader_read_mask(struct gi_reader *reader, int page, struct gi_rows rows, void *samples,
                         struct gi_error *err)
{
    const struct gi_page *mask = gi_reader_page(reader, page)->mask;
    if (!mask->address)
        return gi_fail(err, GI_BAD_FILE,
                       "%s: its mask is damaged, or of a kind that is not supported",
                       reader->file->path);
    struct gi_span all = { 0, mask->shape.width };
    return read_page(reader, &reader->mask_state, mask, rows, all, samples, err) &&
           check_unchanged(reader, err);
}

size_t gi_reader_memory(const struct gi_page *page)
{
    return sizeof(struct gi_reader) + page->reader_bytes;
}

void gi_reader_close(struct gi_reader *reader)
{
    if (!reader)
        return;
    close_decoder(reader, &reader->state);
    close_decoder(reader, &reader->mask_state);
    close(reader->fd);
    free(reader);
}

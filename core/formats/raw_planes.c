#include "core/formats/raw_planes.h"

#include "core/base/memory.h"
#include "core/codec/stored_samples.h"

enum { MOST_PAGES = 1 << 24 };

bool gi_raw_probe(int fd, struct gi_image_file *file, size_t driver_bytes, struct gi_error *err)
{
    struct gi_raw_file *raw = file->driver = gi_alloc(1, driver_bytes);
    uint8_t magic[2];
    raw->size = file->identity.size;
    if (!gi_read_at(fd, file->path, magic, sizeof magic, 0, err))
        return false;
    if (magic[0] != 0x1f || magic[1] != 0x8b)
        return true;
    raw->index = gi_gzip_index(fd, file->path, &raw->size, err);
    return raw->index != NULL;
}

bool gi_raw_add_pages(struct gi_image_file *file, struct gi_page page, uint64_t at, uint64_t count,
                      struct gi_error *err)
{
    const struct gi_raw_file *raw = file->driver;
    uint64_t bytes = gi_row_bytes(page.shape, page.type) * (uint64_t)page.shape.height;
    if (at > raw->size || count > (raw->size - at) / bytes)
        return gi_fail(err, GI_BAD_FILE,
                       "%s: the file is cut short: its header claims more pixels than it holds",
                       file->path);
    if (count > MOST_PAGES)
        return gi_fail(err, GI_BAD_FILE, "%s: it has more than %d frames", file->path, MOST_PAGES);
    page.bits = (uint8_t)(8 * gi_sample_traits[page.type].bytes);
    page.compressed = raw->index != NULL;
    page.codec = raw->index ? "gzip" : "none";
    page.block_rows = raw->index ? page.shape.height : 1;
    page.reader_bytes = raw->index ? GI_GZIP_READER_BYTES : 0;
    for (uint64_t i = 0; i < count; i++) {
        page.address = at + i * bytes;
        page.pixels_at = raw->index || raw->flips_sign ? 0 : page.address;
        *GI_APPEND(file->pages, file->page_count) = page;
    }
    return true;
}

void gi_raw_set_hyperstack(struct gi_image_file *file, struct gi_hyperstack hyperstack)
{
    *GI_APPEND(file->hyperstacks, file->hyperstack_count) = hyperstack;
    for (int i = 0; i < file->page_count; i++) {
        file->pages[i].hyperstack = file->hyperstacks;
        file->pages[i].axes = gi_hyperstack_place(&hyperstack, i);
    }
}

void *gi_raw_open(int fd, const struct gi_image_file *file)
{
    const struct gi_raw_file *raw = file->driver;
    struct gi_raw_reader *reader = GI_NEW(struct gi_raw_reader, 1);
    *reader =
        (struct gi_raw_reader){ fd, file,
                                raw->index ? gi_gzip_reader(fd, file->path, raw->index) : NULL };
    return reader;
}

bool gi_raw_read_bytes(struct gi_raw_reader *reader, void *data, size_t bytes, uint64_t at,
                       struct gi_error *err)
{
    return reader->gzip ? gi_gzip_read(reader->gzip, data, bytes, at, err)
                        : gi_read_at(reader->fd, reader->file->path, data, bytes, at, err);
}

bool gi_raw_read(void *state, const struct gi_page *page, struct gi_rows rows,
                 struct gi_span columns, uint8_t *samples, struct gi_error *err)
{
    const struct gi_image_file *file = ((struct gi_raw_reader *)state)->file;
    size_t row_bytes = gi_page_row_bytes(page, columns.count),
           bytes = row_bytes * (size_t)rows.count;
    if (!gi_raw_read_bytes(state, samples, bytes, page->address + (uint64_t)rows.first * row_bytes,
                           err))
        return false;
    if (file->byte_swapped)
        gi_swap_samples(samples, bytes, page->bits);
    if (((const struct gi_raw_file *)file->driver)->flips_sign)
        gi_flip_sign_bits(samples, bytes, page->bits);
    return true;
}

void gi_raw_close(void *state)
{
    gi_gzip_reader_free(((struct gi_raw_reader *)state)->gzip);
    free(state);
}

void gi_raw_release(void *driver)
{
    gi_gzip_index_free(((struct gi_raw_file *)driver)->index);
    free(driver);
}

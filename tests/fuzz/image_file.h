/* Hands a fuzzer's bytes to a format's decoder, as a file. */
#ifndef GI_TESTS_FUZZ_IMAGE_FILE_H
#define GI_TESTS_FUZZ_IMAGE_FILE_H

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/formats/registry.h"

/* Probes the bytes. If they are accepted, `inspect` gets the file and its descriptor. */
static inline void probe_bytes(const struct gi_format *format, const uint8_t *data, size_t size,
                               void (*inspect)(const struct gi_image_file *file, int fd))
{
    struct gi_image_file file = { .path = gi_copy("input"),
                                  .format = format,
                                  .identity.size = size };
    struct gi_error err;
    int fd = memfd_create("input", 0);
    if (write(fd, data, size) != (ssize_t)size)
        abort();
    if (format->decoder->probe(fd, &file, &err))
        inspect(&file, fd);
    gi_image_file_free(&file);
    close(fd);
}

static inline void read_last_row(const struct gi_image_file *file, int fd)
{
    const struct gi_decoder *decoder = file->format->decoder;
    const struct gi_page *page = &file->pages[file->page_count - 1];
    struct gi_error err;
    void *state = decoder->open(fd, file);
    uint8_t *row = malloc(gi_page_row_bytes(page, page->shape.width));
    decoder->read(state, page, (struct gi_rows){ page->shape.height - 1, 1 },
                  (struct gi_span){ 0, page->shape.width }, row, &err);
    free(row);
    decoder->close(state);
}

#endif

#include "core/formats/fits/write.h"

#include <unistd.h>

#include "core/base/memory.h"
#include "core/codec/stored_samples.h"
#include "core/formats/fits/header.h"

struct writer {
    int fd;
    const char *name;
    const struct gi_layout *layout;
    uint64_t data_at, row_bytes, plane_bytes; /* of one channel */
};

static void *open_writer(int fd, const char *name, const struct gi_layout *layout,
                         uint64_t *pixels_at, struct gi_error *err)
{
    (void)pixels_at;
    struct gi_shape shape = *layout->shapes;
    size_t length = strlen(layout->description);
    struct writer writer = { .fd = fd,
                             .name = name,
                             .layout = layout,
                             .data_at = GI_ROUND_UP(length + GI_CARD_BYTES, GI_FITS_BLOCK_BYTES),
                             .row_bytes =
                                 gi_row_bytes(shape, layout->type) / (size_t)shape.channels };
    writer.plane_bytes = writer.row_bytes * (uint64_t)shape.height;
    uint64_t data_bytes =
        writer.plane_bytes * (uint64_t)shape.channels * (uint64_t)layout->page_count;
    char *header = gi_sprintf("%s%-*s", layout->description, (int)(writer.data_at - length), "END");
    bool ok =
        gi_write_at(fd, header, writer.data_at, 0) &&
        ftruncate(fd, (off_t)(writer.data_at + GI_ROUND_UP(data_bytes, GI_FITS_BLOCK_BYTES))) == 0;
    if (!ok)
        gi_error_from_errno(err, name, "write");
    free(header);
    return ok ? memcpy(GI_NEW(struct writer, 1), &writer, sizeof writer) : NULL;
}

static inline void pick_channel(uint8_t *plane, const uint8_t *first, size_t count, size_t stride,
                                size_t size)
{
    for (size_t i = 0; i < count; i++)
        memcpy(plane + i * size, first + i * stride, size);
}

static bool write_rows(void *state, int page, struct gi_rows rows, void *samples,
                       struct gi_error *err)
{
    const struct writer *writer = state;
    enum gi_sample_type type = writer->layout->type;
    size_t channels = (size_t)writer->layout->shapes->channels,
           size = (size_t)gi_sample_traits[type].bytes;
    size_t bytes = writer->row_bytes * (size_t)rows.count;
    if (gi_fits_type(type).bzero)
        gi_flip_sign_bits(samples, bytes * channels, 8 * (int)size);
    if (GI_LITTLE_ENDIAN)
        gi_swap_samples(samples, bytes * channels, 8 * (int)size);
    struct gi_buffer plane = { 0 };
    bool ok = channels == 1 || gi_buffer_reserve(&plane, bytes, err);
    for (size_t channel = 0; channel < channels && ok; channel++) {
        const uint8_t *first = (uint8_t *)samples + channel * size;
        if (plane.data && size == sizeof(float)) /* a constant size makes the copy one move */
            pick_channel(plane.data, first, bytes / size, channels * size, sizeof(float));
        else if (plane.data)
            pick_channel(plane.data, first, bytes / size, channels * size, size);
        uint64_t at = writer->data_at + ((size_t)page * channels + channel) * writer->plane_bytes +
                      (uint64_t)rows.first * writer->row_bytes;
        ok = gi_write_at(writer->fd, plane.data ? plane.data : samples, bytes, at) ||
             gi_fail_errno(err, writer->name, "write");
    }
    gi_buffer_free(&plane);
    return ok;
}

const struct gi_encoder gi_fits_encoder = {
    .describe = gi_fits_header, .open = open_writer, .write = write_rows, .close = free
};

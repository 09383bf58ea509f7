#include "core/formats/writer.h"

#include <assert.h>
#include <stdatomic.h>

#include "core/base/memory.h"
#include "core/codec/reorder_buffer.h"

struct gi_writer {
    int fd;
    const char *name;
    struct gi_layout layout;
    const struct gi_encoder *encoder;
    void *state;
    struct gi_reorder_buffer *reorder; /* if ordered */
    uint64_t *page_starts; /* the number of each page's first strip if ordered, else its offset */
    atomic_uint_fast64_t rows_left;
    atomic_bool abandoned;
};

bool gi_layout_is_ordered(const struct gi_layout *layout)
{
    return layout->format->always_compressed || layout->compression != GI_UNCOMPRESSED;
}

int gi_layout_row_step(const struct gi_layout *layout, int page)
{
    const struct gi_encoder *encoder = layout->format->encoder;
    if (encoder && encoder->row_step)
        return encoder->row_step(layout, page);
    return gi_layout_is_ordered(layout) ? gi_strip_rows(layout, page) : 1;
}

static bool start(struct gi_writer *writer, size_t reorder_bytes, struct gi_error *err)
{
    const struct gi_layout *layout = &writer->layout;
    bool ordered = gi_layout_is_ordered(layout);
    writer->state = writer->encoder->open(writer->fd, writer->name, layout,
                                          ordered ? NULL : writer->page_starts, err);
    if (!writer->state || !ordered || writer->encoder->write)
        return writer->state != NULL;
    size_t strips = 0;
    for (int page = 0; page < layout->page_count; page++) {
        writer->page_starts[page] = strips;
        strips += (size_t)gi_strip_count(layout, page);
    }
    writer->reorder = gi_reorder_new(strips, reorder_bytes, writer->encoder->append, writer->state);
    return true;
}

struct gi_writer *gi_writer_open(int fd, const char *name, const struct gi_layout *layout,
                                 size_t reorder_bytes, struct gi_error *err)
{
    struct gi_writer *writer = GI_NEW(struct gi_writer, 1);
    writer->fd = fd;
    writer->name = name;
    writer->layout = *layout;
    writer->encoder = layout->format->encoder;
    writer->page_starts = GI_NEW(uint64_t, (size_t)layout->page_count);
    for (int page = 0; page < layout->page_count; page++)
        writer->rows_left += (uint64_t)layout->shapes[page].height;
    if (start(writer, reorder_bytes, err))
        return writer;
    gi_writer_free(writer);
    return NULL;
}

static bool write_in_place(struct gi_writer *writer, int page, struct gi_rows rows,
                           const void *samples, struct gi_error *err)
{
    size_t row_bytes = gi_row_bytes(writer->layout.shapes[page], writer->layout.type);
    return gi_write_at(writer->fd, samples, (size_t)rows.count * row_bytes,
                       writer->page_starts[page] + (uint64_t)rows.first * row_bytes) ||
           gi_fail_errno(err, writer->name, "write");
}

static bool write_strips(struct gi_writer *writer, int page, struct gi_rows rows, uint8_t *samples,
                         struct gi_error *err)
{
    const struct gi_layout *layout = &writer->layout;
    size_t row_bytes = gi_row_bytes(layout->shapes[page], layout->type);
    int step = gi_strip_rows(layout, page);
    assert(rows.first % step == 0);
    assert(rows.count % step == 0 || rows.first + rows.count == layout->shapes[page].height);
    size_t number = writer->page_starts[page] + (size_t)(rows.first / step);
    for (int row = 0; row < rows.count && !writer->abandoned; row += step) {
        struct gi_strip strip = { samples + (size_t)row * row_bytes,
                                  (size_t)GI_MIN(step, rows.count - row) * row_bytes };
        if (writer->encoder->compress && !writer->encoder->compress(layout, page, &strip, err)) {
            gi_error_prefix(err, "%s:", writer->name);
            gi_reorder_stop(writer->reorder, err);
            return false;
        }
        if (!gi_reorder_submit(writer->reorder, number++, strip.data, strip.bytes, err))
            return false;
    }
    return true;
}

bool gi_writer_write(struct gi_writer *writer, int page, struct gi_rows rows, void *samples,
                     struct gi_error *err)
{
    assert(page >= 0 && page < writer->layout.page_count);
    assert(rows.first >= 0 && rows.first + rows.count <= writer->layout.shapes[page].height);
    if (writer->abandoned)
        return true;
    bool ok = writer->encoder->write
                  ? writer->encoder->write(writer->state, page, rows, samples, err)
              : writer->reorder ? write_strips(writer, page, rows, samples, err)
                                : write_in_place(writer, page, rows, samples, err);
    if (ok)
        writer->rows_left -= (uint64_t)rows.count;
    return ok;
}

void gi_writer_abandon(struct gi_writer *writer)
{
    writer->abandoned = true;
    if (writer->encoder->abandon)
        writer->encoder->abandon(writer->state);
    if (writer->reorder)
        gi_reorder_stop(writer->reorder, NULL);
}

bool gi_writer_finish(struct gi_writer *writer, struct gi_error *err)
{
    if (writer->abandoned || writer->rows_left != 0)
        return gi_fail(err, GI_BAD_FILE, "%s: some rows were not written", writer->name);
    return !writer->encoder->finish || writer->encoder->finish(writer->state, err);
}

void gi_writer_free(struct gi_writer *writer)
{
    if (!writer)
        return;
    gi_reorder_free(writer->reorder);
    if (writer->state)
        writer->encoder->close(writer->state);
    free(writer->page_starts);
    free(writer);
}

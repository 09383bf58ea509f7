#include "core/formats/tables/table.h"

#include <stdlib.h>

enum { FLUSH_BYTES = 256 << 10 };

static bool write_text(struct gi_table_writer *writer, const char *text, size_t length,
                       struct gi_error *err)
{
    if (!gi_write_at(writer->fd, text, length, writer->written_bytes))
        return gi_fail_errno(err, writer->name, "write");
    writer->written_bytes += length;
    return true;
}

static bool flush(struct gi_table_writer *writer, struct gi_error *err)
{
    struct gi_text *text = &writer->pending.text;
    bool ok = write_text(writer, text->chars, text->length, err);
    text->length = 0;
    return ok;
}

void gi_table_writer_begin(struct gi_table_writer *writer)
{
    if (writer->format->begin)
        writer->format->begin(writer);
}

bool gi_table_writer_row(struct gi_table_writer *writer, const struct gi_cell *cells,
                         struct gi_error *err)
{
    writer->format->row(writer, cells);
    writer->row_count++;
    return writer->fd < 0 || writer->pending.text.length < FLUSH_BYTES || flush(writer, err);
}

struct gi_table_writer gi_table_writer_part(const struct gi_table_writer *writer)
{
    struct gi_table_writer part = *writer;
    part.fd = -1;
    part.pending.text = (struct gi_text){ 0 };
    part.pending.has_items = true;
    return part;
}

bool gi_table_writer_append(struct gi_table_writer *writer, const char *text, size_t length,
                            struct gi_error *err)
{
    if (length == 0)
        return true;
    size_t skipped = writer->format->separates_rows && !writer->pending.has_items;
    writer->pending.has_items = true;
    if (writer->pending.text.length + length >= FLUSH_BYTES)
        return flush(writer, err) && write_text(writer, text + skipped, length - skipped, err);
    gi_text_add(&writer->pending.text, text + skipped, length - skipped);
    return true;
}

bool gi_table_writer_end(struct gi_table_writer *writer, struct gi_error *err)
{
    if (writer->format->end)
        writer->format->end(writer);
    return flush(writer, err);
}

void gi_table_writer_free(struct gi_table_writer *writer)
{
    free(writer->pending.text.chars);
    free(writer->counts);
}

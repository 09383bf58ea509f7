#include "core/formats/tables/table.h"

#include <stdlib.h>

enum { FLUSH_BYTES = 256 << 10 };

static bool flush(struct gi_table_writer *writer, struct gi_error *err)
{
    struct gi_text *text = &writer->pending.text;
    if (!gi_write_at(writer->fd, text->chars, text->length, writer->written_bytes))
        return gi_fail_errno(err, writer->name, "write");
    writer->written_bytes += text->length;
    text->length = 0;
    return true;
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
    return writer->pending.text.length < FLUSH_BYTES || flush(writer, err);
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

/* An array with one object for each row. */
#include <math.h>

#include "core/formats/tables/table.h"

static void begin(struct gi_table_writer *writer)
{
    gi_json_array(&writer->pending, NULL);
}

static void add_row(struct gi_table_writer *writer, const struct gi_cell *cells)
{
    struct gi_json *json = &writer->pending;
    gi_json_object(json, NULL);
    for (int i = 0; i < writer->column_count; i++) {
        if (cells[i].type == GI_CELL_TEXT)
            gi_json_string(json, writer->columns[i], cells[i].text);
        else if (cells[i].type == GI_CELL_INTEGER)
            gi_json_int(json, writer->columns[i], cells[i].integer);
        else if (isnan(cells[i].number))
            gi_json_string(json, writer->columns[i], NULL);
        else
            gi_json_any_number(json, writer->columns[i], cells[i].number);
    }
    gi_json_close(json);
}

static void end(struct gi_table_writer *writer)
{
    gi_json_close(&writer->pending);
}

static const struct gi_table_format table = {
    .begin = begin,
    .row = add_row,
    .end = end,
    .separates_rows = true,
    .holds_records = true,
    .separators = ",:[]{}",
    .ignored = " \t\r\n",
    .nan_word = "null",
    .has_quotes = true,
    .has_backslash_escapes = true,
};

const struct gi_format gi_format_json = {
    .name = "JSON", .endings = { ".json" }, .table = &table, .holds_series = true
};

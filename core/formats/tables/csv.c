#include <math.h>

#include "core/formats/tables/table.h"

static void add_string(struct gi_text *csv, const char *string)
{
    bool looks_like_formula = *string && strchr("=+-@\t\r", *string); /* to a spreadsheet */
    if (!looks_like_formula && !strpbrk(string, ",;\"\t\r\n")) {
        gi_text_add_string(csv, string);
        return;
    }
    gi_text_add_string(csv, looks_like_formula ? "\"'" : "\"");
    for (; *string; string++)
        gi_text_add(csv, *string == '"' ? "\"\"" : string, 1 + (*string == '"'));
    gi_text_add(csv, "\"", 1);
}

static void begin(struct gi_table_writer *writer)
{
    for (int i = 0; i < writer->column_count; i++) {
        add_string(&writer->pending.text, writer->columns[i]);
        gi_text_add(&writer->pending.text, i + 1 < writer->column_count ? "," : "\n", 1);
    }
}

static void add_row(struct gi_table_writer *writer, const struct gi_cell *cells)
{
    struct gi_text *csv = &writer->pending.text;
    for (int i = 0; i < writer->column_count; i++) {
        if (cells[i].type == GI_CELL_TEXT)
            add_string(csv, cells[i].text);
        else if (cells[i].type == GI_CELL_INTEGER)
            gi_text_add_string(csv, gi_integer_label(cells[i].integer).chars);
        else
            gi_text_add_string(
                csv, isnan(cells[i].number) ? "nan" : gi_number_label(cells[i].number).chars);
        gi_text_add(csv, i + 1 < writer->column_count ? "," : "\n", 1);
    }
}

static const struct gi_table_format table = {
    .begin = begin,
    .row = add_row,
    .holds_records = true,
    .holds_histogram = true,
    .separators = ",\n",
    .ignored = "\r",
    .has_quotes = true,
};

const struct gi_format gi_format_csv = {
    .name = "CSV", .endings = { ".csv" }, .table = &table, .holds_series = true
};

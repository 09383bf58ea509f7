#include "core/run/table.h"

#include <math.h>
#include <pthread.h>

#include "core/base/memory.h"
#include "core/codec/reorder_buffer.h"
#include "core/formats/tables/table.h"
#include "core/graph/fields.h"
#include "core/run/store.h"

enum { ROWS_AT_ONCE = 1024 };

struct gi_table {
    const struct gi_plan *plan;
    const struct gi_output *output;
    struct gi_table_writer writer, empty_part;
    struct gi_reorder_buffer *reorder;
    size_t part_bytes; /* of text that one thread may hold */

    pthread_mutex_t lock; /* guards the totals */
    struct gi_records totals;
};

static bool append(void *context, void *text, size_t length, struct gi_error *err)
{
    return gi_table_writer_append(&((struct gi_table *)context)->writer, text, length, err);
}

struct gi_table *gi_table_open(const struct gi_plan *plan, const struct gi_output *output, int fd,
                               size_t reorder_bytes)
{
    const struct gi_table_columns *columns = &output->sink->columns;
    struct gi_table *table = GI_NEW(struct gi_table, 1);
    *table = (struct gi_table){ .plan = plan,
                                .output = output,
                                .writer = { .format = output->layout.format->table,
                                            .fd = fd,
                                            .name = output->path,
                                            .columns = columns->names,
                                            .column_count = columns->count },
                                .reorder = gi_reorder_new((size_t)output->layout.page_count,
                                                          reorder_bytes, append, table),
                                .part_bytes = reorder_bytes / (size_t)plan->host_bands.workers,
                                .lock = PTHREAD_MUTEX_INITIALIZER };
    gi_table_writer_begin(&table->writer);
    table->empty_part = gi_table_writer_part(&table->writer);
    return table;
}

static struct gi_cell integer_cell(int64_t integer)
{
    return (struct gi_cell){ GI_CELL_INTEGER, .integer = integer };
}

static struct gi_cell field_cell(const struct gi_table *table, int position, int field)
{
    const struct gi_graph *graph = &table->plan->graph;
    struct gi_field_value value =
        gi_field_at(graph, &graph->nodes[table->output->sink->value], position, field);
    bool is_negative = value.number < 0, is_exact = fabs(value.number) < 0x1p53;
    if (value.text && ((value.is_text && !is_negative) || !is_exact))
        return (struct gi_cell){ GI_CELL_TEXT, .text = value.text };
    if (is_exact && value.number == floor(value.number))
        return integer_cell((int64_t)value.number);
    return (struct gi_cell){ GI_CELL_NUMBER, .number = value.number };
}

static struct gi_cell record_cell(enum gi_column_type type, double value)
{
    if (type == GI_COLUMN_REAL || !(fabs(value) < 0x1p63))
        return (struct gi_cell){ GI_CELL_NUMBER, .number = value };
    return integer_cell((int64_t)value);
}

static bool write_rows(const struct gi_table *table, int page, const struct gi_records *records,
                       struct gi_table_writer *writer, struct gi_error *err)
{
    const struct gi_sink *sink = table->output->sink;
    const struct gi_table_columns *columns = &sink->columns;
    int position = table->output->positions[page];
    const struct gi_frame *frame = gi_node_frame(&table->plan->graph.nodes[sink->value], position);
    const char *path = table->plan->inputs.files[frame->file].image.path;
    /* A spreadsheet would take a name that starts with one of these for a formula. */
    char *file = gi_sprintf("%s%s", strchr("=+-@\t\r", path[0]) ? "./" : "", path);
    struct gi_cell *cells = GI_NEW(struct gi_cell, (size_t)columns->count);
    for (int i = 0; i < columns->count; i++) {
        if (columns->sources[i] == GI_FROM_FILE)
            cells[i] = (struct gi_cell){ GI_CELL_TEXT, .text = file };
        else if (columns->sources[i] <= GI_FROM_FIELDS)
            cells[i] = field_cell(table, position, GI_FROM_FIELDS - columns->sources[i]);
        else if (columns->sources[i] < 0)
            cells[i] = integer_cell(columns->sources[i] == GI_FROM_PAGE ? frame->page : position);
    }
    bool ok = true, is_channel_page = frame->shape.channels == 1 && frame->axes.channel >= 0;
    for (size_t row = 0; row < records->count && ok; row++) {
        for (int i = 0; i < columns->count; i++) {
            int source = columns->sources[i];
            if (source >= 0 && is_channel_page &&
                columns->records.all[source].type == GI_COLUMN_CHANNEL)
                cells[i] = field_cell(table, position, GI_FIELD_CHANNEL);
            else if (source >= 0)
                cells[i] =
                    record_cell(columns->records.all[source].type, gi_record(records, row)[source]);
        }
        ok = gi_table_writer_row(writer, cells, err);
    }
    free(cells);
    free(file);
    return ok;
}

/* Totals are whole numbers, so the order of the frames does not matter. */
static void add_to_totals(struct gi_table *table, const struct gi_records *records)
{
    const struct gi_column *columns = table->output->sink->columns.records.all;
    struct gi_records *totals = &table->totals;
    size_t width = (size_t)records->column_count, count = records->count * width;
    pthread_mutex_lock(&table->lock);
    if (totals->values) {
        for (size_t column = 0; column < width; column++)
            for (size_t i = column; i < count && columns[column].type == GI_COLUMN_TOTAL;
                 i += width)
                totals->values[i] += records->values[i];
    } else {
        *totals = (struct gi_records){ .values = GI_NEW(double, count),
                                       .count = records->count,
                                       .column_count = records->column_count };
        memcpy(totals->values, records->values, count * sizeof(double));
    }
    pthread_mutex_unlock(&table->lock);
}

/* Formats a frame's rows into `part`, while other threads format other frames. Text that outgrows
 * this thread's share of memory waits for its turn, and then goes to the file piece by piece. */
static bool format_frame(struct gi_table *table, int page, const struct gi_records *records,
                         struct gi_table_writer *part, struct gi_error *err)
{
    struct gi_text *text = &part->pending.text;
    for (size_t row = 0; row < records->count; row += ROWS_AT_ONCE) {
        if (text->length > table->part_bytes) {
            if (!gi_reorder_wait_for_turn(table->reorder, (size_t)page))
                return true; /* submitting gives the cause, if there is one */
            if (!append(table, text->chars, text->length, err))
                return false;
            text->length = 0;
        }
        struct gi_records some = *records;
        some.values += row * (size_t)records->column_count;
        some.count = GI_MIN(records->count - row, ROWS_AT_ONCE);
        if (!write_rows(table, page, &some, part, err))
            return false;
        gi_evict_records(records);
    }
    return true;
}

bool gi_table_add(struct gi_table *table, int page, const struct gi_records *records,
                  struct gi_error *err)
{
    if (table->output->sink->columns.adds_up) {
        if (table->output->layout.page_count == 1) /* its records are the totals, so need no copy */
            return write_rows(table, page, records, &table->writer, err);
        add_to_totals(table, records);
        return true;
    }
    struct gi_table_writer part = table->empty_part;
    gi_text_add(&part.pending.text, "", 0); /* a frame without rows takes its turn too */
    bool ok = format_frame(table, page, records, &part, err) &&
              gi_reorder_submit(table->reorder, (size_t)page, part.pending.text.chars,
                                part.pending.text.length, err);
    gi_table_writer_free(&part);
    return ok;
}

void gi_table_abandon(struct gi_table *table)
{
    gi_reorder_stop(table->reorder, NULL);
}

bool gi_table_finish(struct gi_table *table, struct gi_error *err)
{
    return write_rows(table, 0, &table->totals, &table->writer, err) &&
           gi_table_writer_end(&table->writer, err);
}

void gi_table_free(struct gi_table *table)
{
    if (!table)
        return;
    gi_reorder_free(table->reorder);
    gi_table_writer_free(&table->writer);
    pthread_mutex_destroy(&table->lock);
    free(table->totals.values);
    free(table);
}

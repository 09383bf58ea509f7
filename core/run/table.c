#include "core/run/table.h"

#include "core/base/memory.h"
#include "core/formats/tables/table.h"
#include "kernels/measure/bins.h"

enum { FILE_COLUMN = 1 };
static const char *const columns[] = { "index",  "file",  "page",      "channel", "width",
                                       "height", "count", "nan_count", "min",     "max",
                                       "mean",   "std",   "sum",       "median" };

static struct gi_measure measure_of(const struct gi_plan *plan, const struct gi_output *output)
{
    return plan->graph.nodes[output->sink->value].measure;
}

void gi_table_add(struct gi_table *table, const struct gi_plan *plan,
                  const struct gi_output *output, int page, double *numbers)
{
    int bins = measure_of(plan, output).bins;
    if (!table->pages) {
        table->page_count = bins ? 1 : output->layout.page_count;
        table->pages = GI_NEW(double *, (size_t)table->page_count);
    }
    double **place = &table->pages[bins ? 0 : page];
    for (int bin = 0; bin < bins && *place; bin++)
        numbers[2 + bin] += (*place)[2 + bin]; /* whole numbers, so in any order */
    free(*place);
    *place = numbers;
}

void gi_table_free(struct gi_table *table)
{
    for (int page = 0; page < table->page_count; page++)
        free(table->pages[page]);
    free(table->pages);
    *table = (struct gi_table){ 0 };
}

struct row {
    char *file;
    double numbers[GI_COUNT(columns)];
};

/* A spreadsheet would take a name with one of these in front for a formula. */
static char *as_text(const char *path)
{
    return gi_sprintf("%s%s", strchr("=+-@\t\r", path[0]) ? "./" : "", path);
}

static struct row stats_row(const struct gi_plan *plan, const struct gi_frame *frame, int position,
                            int channel, const double *own)
{
    struct gi_shape shape = frame->shape;
    bool is_hyperstack = shape.channels == 1 && frame->axes.channel >= 0;
    return (struct row){ as_text(plan->inputs.files[frame->file].image.path),
                         { position, 0, frame->page, is_hyperstack ? frame->axes.channel : channel,
                           shape.width, shape.height, own[GI_STATISTIC_COUNT],
                           (double)shape.width * shape.height - own[GI_STATISTIC_COUNT],
                           own[GI_STATISTIC_MIN], own[GI_STATISTIC_MAX], own[GI_STATISTIC_MEAN],
                           own[GI_STATISTIC_STD], own[GI_STATISTIC_SUM],
                           own[GI_STATISTIC_PERCENTILE] } };
}

static bool write_stats(const struct gi_table *table, const struct gi_plan *plan,
                        const struct gi_output *output, struct gi_table_writer *writer,
                        struct gi_error *err)
{
    bool ok = true;
    for (int page = 0; page < table->page_count; page++) {
        int position = output->positions[page];
        const struct gi_frame *frame =
            gi_node_frame(&plan->graph.nodes[output->sink->value], position);
        for (int channel = 0; channel < frame->shape.channels && ok; channel++) {
            struct row row = stats_row(plan, frame, position, channel,
                                       table->pages[page] + (size_t)channel * GI_SUMMARY_NUMBERS);
            struct gi_cell cells[GI_COUNT(columns)];
            for (size_t i = 0; i < GI_COUNT(columns); i++)
                cells[i] = (struct gi_cell){ .number = row.numbers[i] };
            cells[FILE_COLUMN] = (struct gi_cell){ GI_CELL_TEXT, .text = row.file };
            ok = gi_table_writer_row(writer, cells, err);
            free(row.file);
        }
    }
    return ok;
}

static bool write_histogram(const double *numbers, int count, struct gi_table_writer *writer,
                            struct gi_error *err)
{
    struct gi_bins bins = gi_bins_over(count, numbers[0], numbers[1]);
    for (int bin = 0; bin < count; bin++) {
        struct gi_cell cells[] = { { .number = gi_bin_edge(&bins, bin) },
                                   { .number = gi_bin_edge(&bins, bin + 1) },
                                   { GI_CELL_INTEGER, .integer = (int64_t)numbers[2 + bin] } };
        if (!gi_table_writer_row(writer, cells, err))
            return false;
    }
    return true;
}

bool gi_table_write(const struct gi_table *table, const struct gi_plan *plan,
                    const struct gi_output *output, int fd, struct gi_error *err)
{
    static const char *const bin_columns[] = { "low", "high", "count" };
    int bins = measure_of(plan, output).bins;
    struct gi_table_writer writer = {
        .format = output->layout.format->table,
        .fd = fd,
        .name = output->path,
        .columns = bins ? bin_columns : columns,
        .column_count = bins ? GI_COUNT(bin_columns) : GI_COUNT(columns),
    };
    gi_table_writer_begin(&writer);
    bool ok = (bins ? write_histogram(table->pages[0], bins, &writer, err)
                    : write_stats(table, plan, output, &writer, err)) &&
              gi_table_writer_end(&writer, err);
    gi_table_writer_free(&writer);
    return ok;
}

#include "core/run/table.h"

#include "core/base/json.h"
#include "core/base/memory.h"
#include "core/formats/tables/plot.h"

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

static void add_number(struct gi_text *csv, double value)
{
    gi_text_printf(csv, "%s", isnan(value) ? "nan" : gi_number_label(value).chars);
}

static void add_csv_string(struct gi_text *csv, const char *string)
{
    bool needs_quotes = strpbrk(string, ",;\"\t\r\n");
    gi_text_add(csv, "\"", needs_quotes);
    for (; *string; string++)
        gi_text_add(csv, *string == '"' ? "\"\"" : string, 1 + (*string == '"'));
    gi_text_add(csv, "\"", needs_quotes);
}

static void add_csv_row(struct gi_text *csv, const struct row *row)
{
    for (size_t i = 0; i < GI_COUNT(columns); i++) {
        if (i == FILE_COLUMN)
            add_csv_string(csv, row->file);
        else
            add_number(csv, row->numbers[i]);
        gi_text_add(csv, i + 1 < GI_COUNT(columns) ? "," : "\n", 1);
    }
}

static void add_json_row(struct gi_json *json, const struct row *row)
{
    gi_json_object(json, NULL);
    for (size_t i = 0; i < GI_COUNT(columns); i++) {
        if (i == FILE_COLUMN)
            gi_json_string(json, columns[i], row->file);
        else
            (isnan(row->numbers[i]) ? gi_json_number : gi_json_any_number)(json, columns[i],
                                                                           row->numbers[i]);
    }
    gi_json_close(json);
}

static struct gi_text stats_text(const struct gi_table *table, const struct gi_plan *plan,
                                 const struct gi_output *output)
{
    bool is_json = output->layout.format == GI_FORMAT_JSON;
    struct gi_json json = { 0 };
    struct gi_text csv = { 0 };
    if (is_json)
        gi_json_array(&json, NULL);
    for (size_t i = 0; i < GI_COUNT(columns) && !is_json; i++)
        gi_text_printf(&csv, "%s%c", columns[i], i + 1 < GI_COUNT(columns) ? ',' : '\n');
    for (int page = 0; page < table->page_count; page++) {
        int position = output->positions[page];
        const struct gi_frame *frame =
            gi_node_frame(&plan->graph.nodes[output->sink->value], position);
        for (int channel = 0; channel < frame->shape.channels; channel++) {
            struct row row = stats_row(plan, frame, position, channel,
                                       table->pages[page] + (size_t)channel * GI_SUMMARY_NUMBERS);
            if (is_json)
                add_json_row(&json, &row);
            else
                add_csv_row(&csv, &row);
            free(row.file);
        }
    }
    if (is_json)
        gi_json_close(&json);
    return is_json ? json.text : csv;
}

struct gi_text gi_table_text(const struct gi_table *table, const struct gi_plan *plan,
                             const struct gi_output *output)
{
    int count = measure_of(plan, output).bins;
    if (count == 0)
        return stats_text(table, plan, output);
    const double *numbers = table->pages[0];
    struct gi_bins bins = gi_bins_over(count, numbers[0], numbers[1]);
    if (output->layout.format == GI_FORMAT_SVG)
        return gi_plot_histogram(&bins, numbers + 2);
    struct gi_text csv = { 0 };
    gi_text_printf(&csv, "low,high,count\n");
    for (int bin = 0; bin < count; bin++) {
        add_number(&csv, gi_bin_edge(&bins, bin));
        gi_text_add(&csv, ",", 1);
        add_number(&csv, gi_bin_edge(&bins, bin + 1));
        gi_text_printf(&csv, ",%.0f\n", numbers[2 + bin]);
    }
    return csv;
}

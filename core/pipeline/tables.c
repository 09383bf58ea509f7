/* The keys of `stats` and `histogram`. The core does their work. */
#include "core/formats/tables/table.h"
#include "core/pipeline/file_ops.h"
#include "kernels/measure/bins.h"

#define AT(field) offsetof(struct gi_table_args, field)

static const struct gi_param stats_params[] = {
    { .name = "path",
      .type = GI_PARAM_TEMPLATE,
      .offset = AT(to.path),
      .not_hashed = true,
      .required = true,
      .help = "ends in .csv or .json; may hold the placeholders of save" },
    GI_EXPECT_PARAMS(AT(to.expect)),
    { 0 },
};

static const struct gi_param histogram_params[] = {
    { .name = "path",
      .type = GI_PARAM_TEMPLATE,
      .offset = AT(to.path),
      .not_hashed = true,
      .required = true,
      .help = "ends in .csv, or .svg for a plot; may hold the placeholders of save" },
    { .name = "bins",
      .type = GI_PARAM_INT,
      .offset = AT(bins),
      .min = 1,
      .max = GI_MAX_BINS,
      .default_value = "256",
      .help = "of equal width" },
    { .name = "range",
      .type = GI_PARAM_RANGE,
      .offset = AT(range),
      .default_value = "auto",
      .help =
          "LO, HI, or auto for the series' finite min to max; samples outside are not counted" },
    GI_EXPECT_PARAMS(AT(to.expect)),
    { 0 },
};

static struct gi_problem check_stats(const void *args)
{
    const struct gi_format *format = gi_format_of_path(((const struct gi_destination *)args)->path);
    if (!format || !format->table || !format->table->holds_records)
        return (struct gi_problem){ "path", "path must end in .csv or .json" };
    return (struct gi_problem){ 0 };
}

static struct gi_problem check_histogram(const void *args)
{
    const struct gi_table_args *table = args;
    const struct gi_format *format = gi_format_of_path(table->to.path);
    if (!format || !format->table || !format->table->holds_histogram)
        return (struct gi_problem){ "path", "path must end in .csv or .svg" };
    if (table->range.kind == GI_RANGE_PERCENTILES &&
        (table->range.low > 0 || table->range.high < 100))
        return (struct gi_problem){ "range",
                                    "a histogram's range is LO, HI or auto, not percentages" };
    if (fabs(table->range.low) > 1e300 || fabs(table->range.high) > 1e300)
        return (struct gi_problem){ "range", "the range is far outside that of float32" };
    return (struct gi_problem){ 0 };
}

const struct gi_op gi_op_stats = {
    .name = "stats",
    .summary = "Writes a table of statistics, with a row for each frame and channel.",
    .example = "[stats]\npath = levels.csv\n",
    .role = GI_ROLE_TABLE,
    .min_inputs = 1,
    .max_inputs = 1,
    .params = stats_params,
    .args_size = sizeof(struct gi_table_args),
    .check = check_stats,
};

const struct gi_op gi_op_histogram = {
    .name = "histogram",
    .summary = "Writes the histogram of a whole series, as a table or a plot.",
    .example = "[histogram]\npath = levels.svg\nbins = 64\nrange = 0, 4096\n",
    .role = GI_ROLE_TABLE,
    .min_inputs = 1,
    .max_inputs = 1,
    .params = histogram_params,
    .args_size = sizeof(struct gi_table_args),
    .check = check_histogram,
};

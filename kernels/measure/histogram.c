/* The `histogram` operation. */
#include "kernels/measure/bins.h"
#include "kernels/measure/range.h"
#include "kernels/measure/scan.h"
#include "kernels/table.h"

struct histogram_args {
    struct gi_table_keys table;
    int bins;
    struct gi_range range;
};

enum { LOW, HIGH, COUNT, COLUMNS };

static struct gi_columns columns(const void *args)
{
    static const struct gi_column all[COLUMNS] = { { "low", GI_COLUMN_REAL },
                                                   { "high", GI_COLUMN_REAL },
                                                   { "count", GI_COLUMN_TOTAL } };
    (void)args;
    return (struct gi_columns){ all, COLUMNS, false };
}

static int passes(const void *args)
{
    (void)args;
    return 1;
}

static double cost(const void *args)
{
    (void)args;
    return 1.5;
}

static void prepare(const void *args, const struct gi_frame_shapes *shapes,
                    struct gi_scratch *scratch, void *work)
{
    size_t bins = (size_t)((const struct histogram_args *)args)->bins;
    (void)shapes;
    gi_scan_prepare_counts(work, scratch, bins);
    scratch->record_bytes = bins * COLUMNS * sizeof(double);
}

/* A second input has the range of the whole series. */
static void run(struct gi_frame_call *call)
{
    const struct histogram_args *args = call->args;
    const struct gi_scan *scan = call->work;
    const double *ends = call->shapes.in_count > 1
                             ? gi_record(call->in[1]->records, 0)
                             : (const double[]){ args->range.low, args->range.high };
    struct gi_bins bins = gi_bins_over(args->bins, ends[0], ends[1]);
    if (!gi_scan_counts(call, scan, &gi_bins_kernel, &bins, (size_t)bins.count))
        return;
    double *row = call->add_records(call, 0, (size_t)bins.count);
    double edge = gi_bin_edge(&bins, 0);
    for (int bin = 0; bin < bins.count; bin++, row += COLUMNS) {
        row[LOW] = edge;
        row[HIGH] = edge = gi_bin_edge(&bins, bin + 1);
        row[COUNT] = (double)(int64_t)scan->host_counts[bin];
    }
}

static const struct gi_frame_op histogram_op = {
    .name = "measure",
    .columns = columns,
    .streams = passes,
    .cost = cost,
    .work_size = sizeof(struct gi_scan),
    .prepare = prepare,
    .run = run,
};

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{

    const struct histogram_args *histogram = args;
    const struct gi_grouping all = { 0 };
    gi_value inputs[2] = { in[0],
                           gi_lower_range(builder, histogram->range, GI_RANGE_OVER_SERIES, in[0]) };
    in_count += inputs[1] != GI_NO_VALUE;
    builder->table(builder, &histogram->table,
                   builder->frame_op(builder, &histogram_op, args, inputs, in_count, all));
    return GI_NO_VALUE;
}

static struct gi_problem check(const void *args)
{
    struct gi_range range = ((const struct histogram_args *)args)->range;
    if (range.kind == GI_RANGE_PERCENTILES && (range.low > 0 || range.high < 100))
        return (struct gi_problem){ "range",
                                    "a histogram's range is LO, HI or auto, not percentages" };
    if (fabs(range.low) > 1e300 || fabs(range.high) > 1e300)
        return (struct gi_problem){ "range", "the range is far outside that of float32" };
    return (struct gi_problem){ 0 };
}

#define AT(field) offsetof(struct histogram_args, field)

static const struct gi_param params[] = {
    { .name = "path",
      .type = GI_PARAM_TEMPLATE,
      .offset = AT(table.to),
      .not_hashed = true,
      .required = true,
      .writes = GI_WRITES_HISTOGRAM,
      .help = "ends in .csv, or .svg for a plot; may hold the placeholders of save" },
    { .name = "bins",
      .type = GI_PARAM_INT,
      .offset = AT(bins),
      .min = 1,
      .max = GI_MAX_BINS,
      .default_value = "256",
      .is_main = true,
      .help = "of equal width" },
    { .name = "range",
      .type = GI_PARAM_RANGE,
      .offset = AT(range),
      .default_value = "auto",
      .help =
          "LO, HI, or auto for the series' finite min to max; samples outside are not counted" },
    GI_EXPECT_PARAMS(AT(table.to.expect)),
    { 0 },
};

const struct gi_op gi_op_histogram = {
    .name = "histogram",
    .summary = "Writes the histogram of a whole series, as a table or a plot.",
    .example = "[histogram]\npath = levels.svg\nbins = 64\nrange = 0, 4096\n",
    .role = GI_ROLE_TABLE,
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct histogram_args),
    .check = check,
    .lower = lower,
};

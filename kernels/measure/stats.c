/* The `stats` operation. */
#include "kernels/measure/scan.h"
#include "kernels/table.h"

enum { CHANNEL, WIDTH, HEIGHT, COUNT, NAN_COUNT, MIN, MAX, MEAN, STD, SUM, MEDIAN, COLUMNS };

static const struct gi_column all_columns[COLUMNS] = {
    { "channel", GI_COLUMN_CHANNEL },   { "width", GI_COLUMN_INTEGER },
    { "height", GI_COLUMN_INTEGER },    { "count", GI_COLUMN_INTEGER },
    { "nan_count", GI_COLUMN_INTEGER }, { "min", GI_COLUMN_REAL },
    { "max", GI_COLUMN_REAL },          { "mean", GI_COLUMN_REAL },
    { "std", GI_COLUMN_REAL },          { "sum", GI_COLUMN_REAL },
    { "median", GI_COLUMN_REAL },
};

static bool wants(const struct gi_table_keys *keys, int first, int last)
{
    for (int column = first; column <= last; column++)
        if (gi_table_wants(keys, all_columns[column].name))
            return true;
    return false;
}

static struct gi_columns columns(const void *args)
{
    (void)args;
    return (struct gi_columns){ all_columns, COLUMNS, .fields_last = true };
}

static int passes(const void *args)
{
    return wants(args, COUNT, SUM) + wants(args, MEDIAN, MEDIAN) * GI_SELECT_ROUNDS;
}

static double cost(const void *args)
{
    return 0.4 * passes(args);
}

static void prepare(const void *args, const struct gi_frame_shapes *shapes,
                    struct gi_scratch *scratch, void *work)
{
    if (wants(args, COUNT, SUM))
        gi_scan_prepare_moments(work, scratch, shapes->in[0]);
    if (wants(args, MEDIAN, MEDIAN))
        gi_scan_prepare_select(work, scratch, shapes->in[0].channels);
}

static void run(struct gi_frame_call *call)
{
    const struct gi_scan *scan = call->work;
    struct gi_shape shape = call->shapes.in[0];
    double *records = call->add_records(call, 0, (size_t)shape.channels);
    bool has_moments = wants(call->args, COUNT, SUM) && gi_scan_moments(call, scan, false);
    for (int channel = 0; channel < shape.channels; channel++) {
        double *row = records + (size_t)channel * COLUMNS;
        row[CHANNEL] = channel;
        row[WIDTH] = shape.width;
        row[HEIGHT] = shape.height;
        if (!has_moments)
            continue;
        const struct gi_moments *moments = &scan->moments[channel];
        row[COUNT] = moments->count;
        row[NAN_COUNT] = (double)shape.width * shape.height - moments->count;
        for (int column = MIN; column <= SUM; column++)
            row[column] = gi_moments_statistic(moments, GI_STATISTIC_MIN + column - MIN);
    }
    if (wants(call->args, MEDIAN, MEDIAN))
        gi_scan_percentiles(call, scan, 50, records + MEDIAN, COLUMNS);
}

static const struct gi_frame_op summary_op = {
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
    builder->table(
        builder, args,
        builder->frame_op(builder, &summary_op, args, in, in_count, (struct gi_grouping){ 0 }));
    return GI_NO_VALUE;
}

static const struct gi_param params[] = {
    GI_TABLE_PARAMS(0),
    { 0 },
};

const struct gi_op gi_op_stats = {
    .name = "stats",
    .summary = "Writes a table of statistics, with a row for each frame and channel.",
    .example = "[stats]\npath = levels.csv\n",
    .role = GI_ROLE_TABLE,
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct gi_table_keys),
    .lower = lower,
};

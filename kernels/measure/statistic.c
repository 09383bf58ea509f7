#include "kernels/measure/statistic.h"

#include "kernels/measure/scan.h"

double gi_moments_statistic(const struct gi_moments *moments, enum gi_statistic statistic)
{
    double mean = moments->sum / moments->count;
    const double all[] = {
        [GI_STATISTIC_COUNT] = moments->count,
        [GI_STATISTIC_MIN] = moments->min,
        [GI_STATISTIC_MAX] = moments->max,
        [GI_STATISTIC_MEAN] = mean,
        [GI_STATISTIC_STD] = isfinite(mean) ? sqrt(moments->squares / moments->count) : NAN,
        [GI_STATISTIC_SUM] = moments->sum,
    };
    return all[statistic];
}

static double cost(const void *args)
{
    (void)args;
    return 1.5;
}

static bool is_percentile(const struct gi_measure *measure)
{
    return measure->statistic == GI_STATISTIC_PERCENTILE;
}

static struct gi_columns statistic_columns(const void *args)
{
    static const struct gi_column value = { "value", GI_COLUMN_REAL };
    (void)args;
    return (struct gi_columns){ &value, 1, false };
}

static int statistic_passes(const void *args)
{
    return is_percentile(args) ? GI_SELECT_ROUNDS : 1;
}

static void prepare_statistic(const void *args, const struct gi_frame_shapes *shapes,
                              struct gi_scratch *scratch, void *work)
{
    if (is_percentile(args))
        gi_scan_prepare_select(work, scratch, shapes->in[0].channels);
    else
        gi_scan_prepare_moments(work, scratch, shapes->in[0]);
}

static void run_statistic(struct gi_frame_call *call)
{
    const struct gi_measure *measure = call->args;
    const struct gi_scan *scan = call->work;
    int channels = call->shapes.in[0].channels;
    double *values = call->add_records(call, 0, (size_t)channels);
    if (is_percentile(measure))
        gi_scan_percentiles(call, scan, measure->percent, values, 1);
    else if (gi_scan_moments(call, scan, false))
        for (int channel = 0; channel < channels; channel++)
            values[channel] = gi_moments_statistic(&scan->moments[channel], measure->statistic);
}

const struct gi_frame_op gi_statistic_op = {
    .name = "measure",
    .columns = statistic_columns,
    .streams = statistic_passes,
    .cost = cost,
    .work_size = sizeof(struct gi_scan),
    .prepare = prepare_statistic,
    .run = run_statistic,
};

static bool is_min_to_max(const struct gi_percent_range *range)
{
    return range->low == 0 && range->high == 100;
}

static struct gi_columns range_columns(const void *args)
{
    static const struct gi_column ends[] = { { "low", GI_COLUMN_REAL },
                                             { "high", GI_COLUMN_REAL } };
    (void)args;
    return (struct gi_columns){ ends, GI_COUNT(ends), false };
}

static int range_passes(const void *args)
{
    return is_min_to_max(args) ? 1 : GI_SELECT_ROUNDS;
}

static void prepare_range(const void *args, const struct gi_frame_shapes *shapes,
                          struct gi_scratch *scratch, void *work)
{
    if (is_min_to_max(args))
        gi_scan_prepare_moments(work, scratch, shapes->in[0]);
    else
        gi_scan_prepare_select(work, scratch, 1);
}

/* All channels have one range, which keeps a colour image's balance. */
static void run_range(struct gi_frame_call *call)
{
    const struct gi_percent_range *range = call->args;
    const struct gi_scan *scan = call->work;
    double *ends = call->add_records(call, 0, 1);
    if (!is_min_to_max(range)) {
        struct gi_selection selection = { .percentiles = { range->low, range->high },
                                          .finite_only = true };
        if (gi_scan_select(call, scan, &selection))
            for (int i = 0; i < GI_SELECT_PERCENTILES; i++)
                ends[i] = gi_selection_result(&selection, i);
    } else if (gi_scan_moments(call, scan, true)) {
        for (int channel = 1; channel < call->shapes.in[0].channels; channel++)
            gi_moments_merge(scan->moments, &scan->moments[channel]);
        ends[0] = scan->moments->min;
        ends[1] = scan->moments->max;
    }
}

const struct gi_frame_op gi_range_op = {
    .name = "measure",
    .columns = range_columns,
    .streams = range_passes,
    .cost = cost,
    .work_size = sizeof(struct gi_scan),
    .prepare = prepare_range,
    .run = run_range,
};

static void run_span(struct gi_frame_call *call)
{
    double *span = call->add_records(call, 0, 1);
    span[0] = span[1] = NAN;
    for (int member = 0; member < call->shapes.depth[0]; member++) {
        const double *range = gi_record(call->in[0][member].records, 0);
        span[0] = fmin(span[0], range[0] + 0.0); /* fmin may give either zero */
        span[1] = fmax(span[1], range[1] + 0.0);
    }
}

const struct gi_frame_op gi_span_op = {
    .name = "measure",
    .use = GI_GROUP_TO_ONE,
    .columns = range_columns,
    .run = run_span,
};

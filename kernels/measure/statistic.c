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

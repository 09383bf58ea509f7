#include "kernels/measure/range.h"

#include "kernels/measure/scan.h"

static double cost(const void *args)
{
    (void)args;
    return 1.5;
}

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
        gi_scan_prepare_select(
            work, scratch,
            ((const struct gi_percent_range *)args)->by_channel ? shapes->in[0].channels : 1);
}

static struct gi_selection first_round(const struct gi_percent_range *range)
{
    return (struct gi_selection){ .percentiles = { range->low, range->high }, .finite_only = true };
}

static void take_ends(const struct gi_selection *selection, double *ends)
{
    for (int i = 0; i < GI_SELECT_PERCENTILES; i++)
        ends[i] = gi_selection_result(selection, i);
}

static void run_range(struct gi_frame_call *call)
{
    const struct gi_percent_range *range = call->args;
    const struct gi_scan *scan = call->work;
    int channels = call->shapes.in[0].channels, count = range->by_channel ? channels : 1;
    double *ends = call->add_records(call, 0, (size_t)count);
    struct gi_selection selection = first_round(range);
    if (is_min_to_max(range)) {
        if (!gi_scan_moments(call, scan, true))
            return;
        for (int channel = count; channel < channels; channel++)
            gi_moments_merge(scan->moments, &scan->moments[channel]);
        for (int i = 0; i < count; i++, ends += 2) {
            ends[0] = scan->moments[i].min;
            ends[1] = scan->moments[i].max;
        }
    } else if (range->by_channel) {
        gi_scan_select_each(call, scan, selection, GI_SELECT_PERCENTILES, ends,
                            GI_SELECT_PERCENTILES);
    } else if (gi_scan_select(call, scan, &selection)) {
        take_ends(&selection, ends);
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

static const struct gi_frame_op span_op = {
    .name = "measure",
    .use = GI_GROUP_TO_ONE,
    .columns = range_columns,
    .run = run_span,
};

/* The percentiles of a series take the same rounds as those of a frame. In each round the frames
 * are counted in parallel, and their counts are added up. There is a record for each counter. */
static struct gi_columns count_columns(const void *args)
{
    static const struct gi_column count = { "count", GI_COLUMN_INTEGER };
    (void)args;
    return (struct gi_columns){ &count, 1, false };
}

/* The selection after the rounds whose totals are the inputs from `first` on. */
static struct gi_selection replay(const struct gi_frame_call *call, int first)
{
    struct gi_selection selection = first_round(call->args);
    for (int round = first; round < call->shapes.in_count; round++) {
        uint64_t counts[GI_SELECT_COUNTS];
        for (size_t i = 0; i < GI_SELECT_COUNTS; i++)
            counts[i] = (uint64_t)call->in[round]->records->values[i];
        gi_selection_advance(&selection, counts);
    }
    return selection;
}

static int one_pass(const void *args)
{
    (void)args;
    return 1;
}

static void run_count(struct gi_frame_call *call)
{
    const struct gi_scan *scan = call->work;
    struct gi_selection selection = replay(call, 1);
    if (!gi_scan_counts(call, scan, &gi_count_digits_kernel, &selection, GI_SELECT_COUNTS))
        return;
    double *counts = call->add_records(call, 0, GI_SELECT_COUNTS);
    for (size_t i = 0; i < GI_SELECT_COUNTS; i++)
        counts[i] = (double)scan->host_counts[i];
}

static void run_total(struct gi_frame_call *call)
{
    double *totals = call->add_records(call, 0, GI_SELECT_COUNTS);
    for (int member = 0; member < call->shapes.depth[0]; member++)
        for (size_t i = 0; i < GI_SELECT_COUNTS; i++)
            totals[i] += call->in[0][member].records->values[i];
}

static void run_ends(struct gi_frame_call *call)
{
    struct gi_selection selection = replay(call, 0);
    take_ends(&selection, call->add_records(call, 0, 1));
}

static const struct gi_frame_op count_op = { .name = "measure",
                                             .columns = count_columns,
                                             .streams = one_pass,
                                             .cost = cost,
                                             .work_size = sizeof(struct gi_scan),
                                             .prepare = prepare_range,
                                             .run = run_count };
static const struct gi_frame_op total_op = {
    .name = "measure", .use = GI_GROUP_TO_ONE, .columns = count_columns, .run = run_total
};
static const struct gi_frame_op ends_op = { .name = "measure",
                                            .columns = range_columns,
                                            .run = run_ends };

/* Adding up in two levels bounds how many frames' counts wait in memory. */
static gi_value lower_series_percentiles(struct gi_builder *builder,
                                         const struct gi_percent_range *range, gi_value frames)
{
    const struct gi_grouping all = { 0 }, some = { .size = 64 };
    gi_value in[1 + GI_SELECT_ROUNDS] = { frames };
    for (int count = 1; count <= GI_SELECT_ROUNDS; count++) {
        gi_value counts = builder->frame_op(builder, &count_op, range, in, count, all);
        counts = builder->frame_op(builder, &total_op, NULL, &counts, 1, some);
        in[count] = builder->frame_op(builder, &total_op, NULL, &counts, 1, all);
    }
    return builder->frame_op(builder, &ends_op, range, in + 1, GI_SELECT_ROUNDS, all);
}

gi_value gi_lower_range(struct gi_builder *builder, struct gi_range range, enum gi_range_over over,
                        gi_value frames)
{
    if (range.kind != GI_RANGE_PERCENTILES)
        return GI_NO_VALUE;
    const struct gi_grouping all = { 0 };
    struct gi_percent_range *args = builder->own(builder, sizeof *args);
    *args = (struct gi_percent_range){ range.low, range.high, over == GI_RANGE_OVER_CHANNEL };
    if (over == GI_RANGE_OVER_SERIES && !is_min_to_max(args))
        return lower_series_percentiles(builder, args, frames);
    gi_value ranges = builder->frame_op(builder, &gi_range_op, args, &frames, 1, all);
    return over == GI_RANGE_OVER_SERIES
               ? builder->frame_op(builder, &span_op, NULL, &ranges, 1, all)
               : ranges;
}

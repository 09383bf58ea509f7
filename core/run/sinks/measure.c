#include "core/run/sinks/measure.h"

#include "core/run/band.h"
#include "kernels/measure/bins.h"
#include "kernels/measure/moments.h"
#include "kernels/measure/select.h"

/* Each takes a table of counts, so this many channels are selected from at a time. */
enum { CHANNELS_AT_ONCE = 8 };

static struct gi_shape shape_of(const struct gi_worker *worker)
{
    return gi_job_shape(worker->plan, worker->job);
}

static bool each_band(struct gi_worker *worker, gi_band_fn *handle, void *context,
                      struct gi_error *err)
{
    return gi_each_band(worker, (struct gi_rows){ 0, shape_of(worker).height }, handle, context,
                        err);
}

struct summing {
    struct gi_moments_args args;
    struct gi_moments *channels;
};

static bool sum_band(struct gi_worker *worker, struct gi_rows rows, void *context,
                     struct gi_error *err)
{
    struct summing *summing = context;
    struct gi_queue *queue = worker->queue;
    struct gi_shape shape = { GI_MOMENTS, shape_of(worker).height, shape_of(worker).channels };
    struct gi_view band, sums, host;
    struct gi_call call = { .args = &summing->args, .in_count = 1 };
    if (!gi_band_compute(worker, 0, rows, NULL, &band, err) ||
        !gi_band_reserve(worker, GI_SLOT_TOTALS, &(struct gi_node){ .f64 = true }, shape, rows, 0,
                         &sums, err) ||
        !gi_band_launch(worker, &gi_moments_kernel, call, (const struct gi_view *[]){ &band },
                        &sums, err) ||
        !gi_download_view(queue, &sums, &host, err))
        return false;
    for (int channel = 0; channel < shape.channels; channel++) {
        struct gi_plane plane = gi_view_plane(&host, channel);
        for (int y = rows.first; y < rows.first + rows.count; y++)
            gi_moments_merge(&summing->channels[channel], gi_plane_row(&plane, y));
    }
    return true;
}

/* One for each channel, which the caller frees. NULL on failure. */
static struct gi_moments *find_moments(struct gi_worker *worker, bool finite_only,
                                       struct gi_error *err)
{
    struct summing summing = { { finite_only },
                               GI_NEW(struct gi_moments, (size_t)shape_of(worker).channels) };
    if (each_band(worker, sum_band, &summing, err))
        return summing.channels;
    free(summing.channels);
    return NULL;
}

/* The channels from `first` each have their own args and counts, or with strides of 0 share them.
 */
struct counting {
    const struct gi_kernel *kernel;
    const char *args;
    size_t args_stride, counts_stride;
    int first, end;
    uint64_t *counts;
};

static bool count_band(struct gi_worker *worker, struct gi_rows rows, void *context,
                       struct gi_error *err)
{
    const struct counting *counting = context;
    struct gi_view band;
    if (!gi_band_compute(worker, 0, rows, NULL, &band, err))
        return false;
    for (int channel = counting->first; channel < counting->end; channel++) {
        size_t own = (size_t)(channel - counting->first);
        struct gi_call call = {
            .args = counting->args + own * counting->args_stride,
            .in = { gi_view_plane(&band, channel) },
            .in_count = 1,
            .out = { .width = band.plane.width, .height = band.plane.height, .rows = rows },
            .counts = counting->counts + own * counting->counts_stride
        };
        if (!worker->queue->api->launch(worker->queue, counting->kernel, &call, err))
            return false;
    }
    return true;
}

/* Gives `count` totals in the lane's memory on the host, or NULL. */
static const uint64_t *count_frame(struct gi_worker *worker, struct counting counting, size_t count,
                                   struct gi_error *err)
{
    struct gi_queue *queue = worker->queue;
    struct gi_block counts;
    if (!gi_clear_counts(queue, count, &counts, err))
        return NULL;
    counting.counts = counts.data;
    bool ok = each_band(worker, count_band, &counting, err) &&
              gi_download(queue, GI_STAGING_RESULT, &counts, err) && queue->api->finish(queue, err);
    return ok ? counts.data : NULL;
}

/* Takes `count` selections through their rounds. A lone one serves all the channels first..end-1.
 */
static bool select_all(struct gi_worker *worker, struct gi_selection *selections, int count,
                       int first, int end, struct gi_error *err)
{
    size_t apart = count > 1;
    struct counting counting = { &gi_count_digits_kernel,
                                 (const char *)selections,
                                 apart * sizeof *selections,
                                 apart * GI_SELECT_COUNTS,
                                 first,
                                 end,
                                 NULL };
    while (selections->round < GI_SELECT_ROUNDS) {
        const uint64_t *counts =
            count_frame(worker, counting, (size_t)count * GI_SELECT_COUNTS, err);
        if (!counts)
            return false;
        for (int i = 0; i < count; i++)
            gi_selection_advance(&selections[i], counts + (size_t)i * GI_SELECT_COUNTS);
    }
    return true;
}

static bool find_percentiles(struct gi_worker *worker, double percent, double *numbers,
                             size_t stride, struct gi_error *err)
{
    for (int first = 0, channels = shape_of(worker).channels; first < channels;
         first += CHANNELS_AT_ONCE) {
        struct gi_selection selections[CHANNELS_AT_ONCE];
        int count = GI_MIN(CHANNELS_AT_ONCE, channels - first);
        for (int i = 0; i < CHANNELS_AT_ONCE; i++)
            selections[i] = (struct gi_selection){ .percentiles = { percent, percent } };
        if (!select_all(worker, selections, count, first, first + count, err))
            return false;
        for (int i = 0; i < count; i++)
            numbers[(size_t)(first + i) * stride] = gi_selection_result(&selections[i], 0);
    }
    return true;
}

/* All of them in the order of enum gi_statistic, or just the one asked for. */
static bool find_simple_statistics(struct gi_worker *worker, enum gi_statistic statistic,
                                   double *numbers, struct gi_error *err)
{
    struct gi_moments *moments = find_moments(worker, false, err);
    for (int channel = 0; moments && channel < shape_of(worker).channels; channel++) {
        struct gi_moments own = moments[channel];
        double mean = own.sum / own.count;
        double all[GI_SUMMARY_NUMBERS] = {
            own.count, own.min, own.max, mean, isfinite(mean) ? sqrt(own.squares / own.count) : NAN,
            own.sum
        };
        if (statistic == GI_STATISTIC_SUMMARY)
            memcpy(numbers + (size_t)channel * GI_SUMMARY_NUMBERS, all, sizeof all);
        else
            numbers[channel] = all[statistic];
    }
    free(moments);
    return moments != NULL;
}

/* All channels share one range, which keeps a colour image's balance. */
static bool find_range(struct gi_worker *worker, struct gi_measure measure, double *range,
                       struct gi_error *err)
{
    int channels = shape_of(worker).channels;
    if (measure.low > 0 || measure.high < 100) {
        struct gi_selection selection = { .percentiles = { measure.low, measure.high },
                                          .finite_only = true };
        if (!select_all(worker, &selection, 1, 0, channels, err))
            return false;
        for (int i = 0; i < GI_SELECT_PERCENTILES; i++)
            range[i] = gi_selection_result(&selection, i);
        return true;
    }
    struct gi_moments *moments = find_moments(worker, true, err);
    if (!moments)
        return false;
    for (int channel = 1; channel < channels; channel++)
        gi_moments_merge(moments, &moments[channel]);
    range[0] = moments->min;
    range[1] = moments->max;
    free(moments);
    return true;
}

static void find_span(struct gi_worker *worker, double *span)
{
    span[0] = span[1] = NAN;
    for (int member = 0; member < worker->job->frame_count; member++) {
        const double *range = gi_worker_need(worker, member, 0)->numbers;
        span[0] = fmin(span[0], range[0] + 0.0); /* fmin may give either zero */
        span[1] = fmax(span[1], range[1] + 0.0);
    }
}

static bool find_histogram(struct gi_worker *worker, struct gi_measure measure, double *numbers,
                           struct gi_error *err)
{
    const double *ends = worker->job->extra < 0
                             ? (const double[]){ measure.low, measure.high }
                             : gi_scheduler_result(worker->scheduler, worker->job->extra)->numbers;
    struct gi_bins bins = gi_bins_over(measure.bins, ends[0], ends[1]);
    struct counting counting = { &gi_bins_kernel, (const char *)&bins,
                                 .end = shape_of(worker).channels };
    const uint64_t *counts = count_frame(worker, counting, (size_t)bins.count, err);
    numbers[0] = bins.low;
    numbers[1] = bins.high;
    for (int bin = 0; counts && bin < bins.count; bin++)
        numbers[2 + bin] = (double)counts[bin];
    return counts != NULL;
}

bool gi_measure_frame(struct gi_worker *worker, double **result, struct gi_error *err)
{
    struct gi_measure measure = gi_worker_node(worker)->measure;
    size_t most = (size_t)GI_MAX(shape_of(worker).channels * GI_SUMMARY_NUMBERS, 2 + measure.bins);
    double *numbers = *result = GI_NEW(double, most);
    switch (measure.statistic) {
    case GI_STATISTIC_PERCENTILE:
        return find_percentiles(worker, measure.low, numbers, 1, err);
    case GI_STATISTIC_SUMMARY:
        return find_simple_statistics(worker, measure.statistic, numbers, err) &&
               find_percentiles(worker, measure.low, numbers + GI_STATISTIC_PERCENTILE,
                                GI_SUMMARY_NUMBERS, err);
    case GI_STATISTIC_RANGE:
        return find_range(worker, measure, numbers, err);
    case GI_STATISTIC_SPAN:
        find_span(worker, numbers);
        return true;
    case GI_STATISTIC_HISTOGRAM:
        return find_histogram(worker, measure, numbers, err);
    default:
        return find_simple_statistics(worker, measure.statistic, numbers, err);
    }
}

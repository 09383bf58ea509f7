#include "kernels/measure/scan.h"

enum {
    MOMENT_ROWS = 1024,
    /* Each needs counts of its own, so more channels take further passes. */
    CHANNELS_AT_ONCE = 8,
};

void gi_scan_prepare_moments(struct gi_scan *scan, struct gi_scratch *scratch,
                             struct gi_shape shape)
{
    int rows = GI_MIN(shape.height, MOMENT_ROWS);
    scan->row_moments =
        scratch->plane(scratch, (struct gi_size){ GI_MOMENTS, rows }, sizeof(double));
    scan->host_row_moments = scratch->host(scratch, (size_t)rows * sizeof(struct gi_moments));
    scan->moments = scratch->host(scratch, (size_t)shape.channels * sizeof(struct gi_moments));
}

void gi_scan_prepare_counts(struct gi_scan *scan, struct gi_scratch *scratch, size_t count)
{
    scan->counts = scratch->plane(scratch, (struct gi_size){ (int)count, 1 }, sizeof(uint64_t));
    scan->host_counts =
        scratch->on_device ? scratch->host(scratch, count * sizeof(uint64_t)) : scan->counts.data;
}

void gi_scan_prepare_select(struct gi_scan *scan, struct gi_scratch *scratch, int channels)
{
    gi_scan_prepare_counts(scan, scratch,
                           (size_t)GI_MIN(channels, CHANNELS_AT_ONCE) * GI_SELECT_COUNTS);
}

struct summing {
    const struct gi_scan *scan;
    struct gi_moments_args args;
};

static void sum_band(struct gi_frame_call *call, const struct gi_image *band, void *context)
{
    const struct summing *summing = context;
    const struct gi_scan *scan = summing->scan;
    int end = band->plane.rows.first + band->plane.rows.count;
    for (int channel = 0; channel < band->channels; channel++) {
        for (int y = band->plane.rows.first; y < end; y += MOMENT_ROWS) {
            struct gi_call sum = { .args = &summing->args,
                                   .in = { gi_image_plane(band, channel) },
                                   .in_count = 1,
                                   .out = scan->row_moments };
            sum.out.height = band->plane.height;
            sum.out.rows = (struct gi_rows){ y, GI_MIN(MOMENT_ROWS, end - y) };
            call->launch(call, &gi_moments_kernel, &sum);
            call->download(call, scan->host_row_moments, sum.out, sizeof(struct gi_moments));
            if (!call->wait(call))
                return;
            for (int row = 0; row < sum.out.rows.count; row++)
                gi_moments_merge(&scan->moments[channel], &scan->host_row_moments[row]);
        }
    }
}

bool gi_scan_moments(struct gi_frame_call *call, const struct gi_scan *scan, bool finite_only)
{
    memset(scan->moments, 0, (size_t)call->shapes.in[0].channels * sizeof *scan->moments);
    return call->each_band(call, sum_band, &(struct summing){ scan, { finite_only } });
}

/* Each of the channels has its own args and counts, or with strides of 0 they share them. */
struct counting {
    const struct gi_kernel *kernel;
    const char *args;
    size_t args_stride, counts_stride;
    struct gi_span channels;
    uint64_t *counts;
};

static void count_band(struct gi_frame_call *call, const struct gi_image *band, void *context)
{
    const struct counting *counting = context;
    for (size_t i = 0; i < (size_t)counting->channels.count; i++) {
        struct gi_plane in = gi_image_plane(band, counting->channels.first + (int)i);
        call->launch(
            call, counting->kernel,
            &(struct gi_call){ .args = counting->args + i * counting->args_stride,
                               .in = { in },
                               .in_count = 1,
                               .out = { .width = in.width, .height = in.height, .rows = in.rows },
                               .counts = counting->counts + i * counting->counts_stride });
    }
}

static bool count_frame(struct gi_frame_call *call, const struct gi_scan *scan,
                        struct counting counting, size_t count)
{
    counting.counts = scan->counts.data;
    call->clear(call, scan->counts, count * sizeof(uint64_t));
    call->each_band(call, count_band, &counting);
    if (call->on_device)
        call->download(call, scan->host_counts, scan->counts, count * sizeof(uint64_t));
    return call->wait(call);
}

bool gi_scan_counts(struct gi_frame_call *call, const struct gi_scan *scan,
                    const struct gi_kernel *kernel, const void *args, size_t count)
{
    return count_frame(
        call, scan,
        (struct counting){ kernel, args, .channels = { 0, call->shapes.in[0].channels } }, count);
}

/* There is one selection for each of the channels, or one for all of them. */
static bool run_selections(struct gi_frame_call *call, const struct gi_scan *scan,
                           struct gi_selection *selections, int count, struct gi_span channels)
{
    size_t apart = count > 1;
    struct counting counting = { &gi_count_digits_kernel,
                                 (const char *)selections,
                                 apart * sizeof *selections,
                                 apart * GI_SELECT_COUNTS,
                                 channels,
                                 NULL };
    while (selections->round < GI_SELECT_ROUNDS) {
        if (!count_frame(call, scan, counting, (size_t)count * GI_SELECT_COUNTS))
            return false;
        for (int i = 0; i < count; i++)
            gi_selection_advance(&selections[i], scan->host_counts + (size_t)i * GI_SELECT_COUNTS);
    }
    return true;
}

bool gi_scan_select(struct gi_frame_call *call, const struct gi_scan *scan,
                    struct gi_selection *selection)
{
    return run_selections(call, scan, selection, 1,
                          (struct gi_span){ 0, call->shapes.in[0].channels });
}

bool gi_scan_select_each(struct gi_frame_call *call, const struct gi_scan *scan,
                         struct gi_selection selection, int wanted, double *results, size_t stride)
{
    int channels = call->shapes.in[0].channels;
    for (int first = 0; first < channels; first += CHANNELS_AT_ONCE) {
        struct gi_selection selections[CHANNELS_AT_ONCE];
        int count = GI_MIN(CHANNELS_AT_ONCE, channels - first);
        for (int i = 0; i < CHANNELS_AT_ONCE; i++)
            selections[i] = selection;
        if (!run_selections(call, scan, selections, count, (struct gi_span){ first, count }))
            return false;
        for (int i = 0; i < count; i++)
            for (int k = 0; k < wanted; k++)
                results[(size_t)(first + i) * stride + (size_t)k] =
                    gi_selection_result(&selections[i], k);
    }
    return true;
}

bool gi_scan_percentiles(struct gi_frame_call *call, const struct gi_scan *scan, double percent,
                         double *results, size_t stride)
{
    return gi_scan_select_each(call, scan,
                               (struct gi_selection){ .percentiles = { percent, percent } }, 1,
                               results, stride);
}

/* A frame operation finds the threshold, band by band. The comparison is then an ordinary pointwise
 * step, so a frame of any size works. */
#include <float.h>

#include "kernels/measure/bins.h"
#include "kernels/measure/scan.h"
#include "kernels/objects/ops.h"
#include "kernels/objects/survey.h"
#include "kernels/objects/threshold_methods.h"

enum { ABOVE, BELOW };

enum { SURVEY_COUNTS = sizeof(struct gi_survey) / sizeof(uint64_t) };

struct work {
    struct gi_scan scan;
    uint64_t *ordered; /* the histogram, from the least sample up */
};

static bool has_percentiles(const struct gi_range *range)
{
    return range->kind == GI_RANGE_PERCENTILES && (range->low > 0 || range->high < 100);
}

static struct gi_columns columns(const void *args)
{
    (void)args;
    static const struct gi_column all[] = { [GI_THRESHOLD_VALUE] = { .name = "threshold" } };
    return (struct gi_columns){ .all = all, .count = GI_COUNT(all) };
}

static int streams(const void *args)
{
    const struct gi_threshold_args *keys = args;
    return keys->has_value ? 1 : 2 + GI_SELECT_ROUNDS * has_percentiles(&keys->range);
}

static double cost(const void *args)
{
    return 0.5 * streams(args);
}

static void prepare(const void *args, const struct gi_frame_shapes *shapes,
                    struct gi_scratch *scratch, void *memory)
{
    (void)args, (void)shapes;
    struct work *work = memory;
    gi_scan_prepare_counts(&work->scan, scratch, SURVEY_COUNTS); /* the most of any pass */
    work->ordered = scratch->host(scratch, GI_WHOLE_BINS * sizeof(uint64_t));
}

/* The greatest float32 that is not above the value. */
static float round_down(double value)
{
    float nearest = (float)value;
    return nearest > value ? nextafterf(nearest, -INFINITY) : nearest;
}

static bool find_bounds(struct gi_frame_call *frame, struct gi_survey_args *bounds)
{
    const struct gi_range *range = &((const struct gi_threshold_args *)frame->args)->range;
    *bounds = (struct gi_survey_args){ -FLT_MAX, FLT_MAX };
    if (range->kind == GI_RANGE_VALUES)
        *bounds = (struct gi_survey_args){ fmaxf((float)range->low, -FLT_MAX),
                                           fminf((float)range->high, FLT_MAX) };
    if (!has_percentiles(range))
        return true;
    struct gi_selection selection = { .percentiles = { range->low, range->high },
                                      .finite_only = true };
    if (!gi_scan_select(frame, &((const struct work *)frame->work)->scan, &selection))
        return false;
    *bounds = (struct gi_survey_args){ -round_down(-gi_selection_result(&selection, 0)),
                                       round_down(gi_selection_result(&selection, 1)) };
    return true;
}

/* NaN if there are no samples, or after a failure. */
static double find_threshold(struct gi_frame_call *frame)
{
    const struct gi_threshold_args *keys = frame->args;
    const struct work *work = frame->work;
    const struct gi_survey *survey = (const struct gi_survey *)work->scan.host_counts;
    struct gi_survey_args bounds;
    if (!find_bounds(frame, &bounds) ||
        !gi_scan_counts(frame, &work->scan, &gi_survey_kernel, &bounds, SURVEY_COUNTS))
        return NAN;
    if (!survey->highest) {
        frame->warn(frame, "no finite sample is within the range, so the mask is all 0");
        return NAN;
    }
    double low = gi_from_sort_key(~(uint32_t)survey->lowest);
    double high = gi_from_sort_key((uint32_t)survey->highest);
    if (low == high)
        return high;

    struct gi_histogram histogram = { work->ordered, .low = low, .bin_width = 1 };
    histogram.is_whole = !survey->has_fractions && high - low < GI_WHOLE_BINS;
    if (histogram.is_whole) {
        histogram.bins = (int)(high - low) + 1;
        for (int bin = 0; bin < histogram.bins; bin++)
            work->ordered[bin] = survey->counts[(gi_whole_bin((float)low) + bin) % GI_WHOLE_BINS];
    } else {
        /* scikit-image's Li works on the samples themselves, which fine bins come close to. */
        histogram.bins = keys->method == GI_LI && !keys->has_bins ? GI_MAX_BINS : keys->bins;
        struct gi_bins bins = gi_bins_over(histogram.bins, low, high);
        if (!gi_scan_counts(frame, &work->scan, &gi_bins_kernel, &bins, (size_t)bins.count))
            return NAN;
        memcpy(work->ordered, work->scan.host_counts, (size_t)bins.count * sizeof(uint64_t));
        histogram.bin_width = bins.width;
    }
    return gi_choose_threshold(keys->method, &histogram, (double *)work->scan.host_counts);
}

static void run(struct gi_frame_call *frame)
{
    const struct gi_threshold_args *keys = frame->args;
    double threshold = keys->has_value ? keys->value : find_threshold(frame);
    double *record = frame->add_records(frame, 0, 1);
    record[GI_THRESHOLD_CUT] = round_down(threshold);
    record[GI_THRESHOLD_VALUE] = threshold;
}

const struct gi_frame_op gi_threshold_op = {
    .name = "threshold",
    .columns = columns,
    .streams = streams,
    .cost = cost,
    .work_size = sizeof(struct work),
    .prepare = prepare,
    .run = run,
};

#define AT(field) offsetof(struct gi_threshold_args, field)

static const struct gi_param params[] = {
    { .name = "method",
      .type = GI_PARAM_CHOICE,
      .offset = AT(method),
      .choices = (const char *const[]){ "otsu", "li", "triangle", "yen", NULL },
      .default_value = "otsu",
      .has_given = true,
      .given_offset = AT(has_method),
      .is_main = true,
      .help = "how each frame's threshold is chosen" },
    { .name = "value",
      .type = GI_PARAM_NUMBER,
      .offset = AT(value),
      .has_given = true,
      .given_offset = AT(has_value),
      .is_main = true,
      .help = "one threshold for all frames, in place of a method" },
    { .name = "side",
      .type = GI_PARAM_CHOICE,
      .offset = AT(side),
      .choices = (const char *const[]){ "above", "below", NULL },
      .default_value = "above",
      .help = "which pixels become 1; below includes the threshold itself" },
    { .name = "bins",
      .type = GI_PARAM_INT,
      .offset = AT(bins),
      .min = 2,
      .max = GI_MAX_BINS,
      .default_value = "256",
      .has_given = true,
      .given_offset = AT(has_bins),
      .help = "of the histogram, unless each whole value gets its own" },
    { .name = "range",
      .type = GI_PARAM_RANGE,
      .offset = AT(range),
      .help = "samples outside it are left out of the histogram" },
    GI_SIDE_TABLE_PARAMS(AT(table)),
    { 0 },
};

static struct gi_problem check(const void *args)
{
    const struct gi_threshold_args *keys = args;
    if (keys->has_value && (keys->has_method || keys->has_bins || keys->range.kind))
        return (struct gi_problem){ "value", "a fixed value takes no method, bins or range" };
    return (struct gi_problem){ 0 };
}

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    const struct gi_threshold_args *keys = args;
    gi_value operands[2] = { in[0], GI_NO_VALUE };
    if (!keys->has_value || keys->table.to.path) {
        operands[1] = builder->frame_op(builder, &gi_threshold_op, args, in, in_count,
                                        (struct gi_grouping){ 0 });
        builder->table(builder, &keys->table, operands[1]);
    }
    if (keys->has_value)
        operands[1] =
            builder->operand(builder, (struct gi_operand){ .kind = GI_OPERAND_NUMBER,
                                                           .number = (float)keys->value });
    return builder->pointwise(builder, keys->side == ABOVE ? GI_OP_GREATER : GI_OP_LESS_EQUAL,
                              operands);
}

const struct gi_op gi_op_threshold = {
    .name = "threshold",
    .summary = "Makes a mask: 1 where a pixel is above the frame's threshold, and 0 elsewhere.",
    .example = "[threshold]\nmethod = otsu\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct gi_threshold_args),
    .check = check,
    .lower = lower,
};

#include "kernels/median/median.h"

#include <float.h>

#include "kernels/median/planned.h"

/* The key of the given rank, found bit by bit: the greatest that no more keys than that precede. */
static float pixel_of_rank(const int32_t *keys, int count, int rank)
{
    int64_t found = INT32_MIN;
    for (int64_t step = INT64_C(1) << 31; step > 0; step /= 2) {
        int before = 0;
        for (int i = 0; i < count; i++)
            before += keys[i] < found + step;
        if (before <= rank)
            found += step;
    }
    return gi_from_signed_key((int32_t)found);
}

static float pixel_at(const struct gi_window *window, const struct gi_plane *in, int x, int y)
{
    float pixel;
    return gi_window_takes(window, in, x, y, &pixel) ? pixel : gi_nan();
}

static struct gi_middle middle_at(const struct gi_window *window, const struct gi_plane *in, int x,
                                  int y)
{
    struct gi_size size = window->size;
    int left = x - gi_window_lead(window, size.width),
        top = y - gi_window_lead(window, size.height);
    int32_t keys[GI_MEDIAN_MAX_SIZE * GI_MEDIAN_MAX_SIZE];
    int used = 0;
    keys[0] = 0; /* never read, but gcc cannot tell when the window is all NaN */
    for (int down = 0; down < size.height; down++)
        for (int across = 0; across < size.width; across++) {
            float pixel = pixel_at(window, in, left + across, top + down);
            if (!isnan(pixel))
                keys[used++] = gi_signed_key(pixel);
        }
    float low = pixel_of_rank(keys, used, (used - 1) / 2);
    return (struct gi_middle){
        .used = used,
        .low = low,
        .high = used & 1 ? low : pixel_of_rank(keys, used, used / 2),
        .own = pixel_at(window, in, left + size.width / 2, top + size.height / 2),
    };
}

void gi_median_reference(const struct gi_call *call)
{
    const struct gi_median_args *args = call->args;
    const struct gi_plane *in = &call->in[0], *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        float *result = gi_plane_row(out, y);
        for (int x = 0; x < out->width; x++)
            result[x] = gi_median_result(args, in, x, y, middle_at(&args->window, in, x, y));
    }
}

static struct gi_size temp_size(const void *args, struct gi_size in, int out_rows, bool on_device)
{
    (void)in;
    (void)out_rows;
    struct gi_size size = ((const struct gi_window *)args)->size;
    if (on_device)
        return (struct gi_size){ 0, 0 };
    size_t ranked = sizeof(struct gi_ranked_tile) + 2 * sizeof(uint64_t) * gi_ranked_pixels(size);
    /* With the lines of keys, and one for the strip's columns. */
    size_t planned = sizeof(struct gi_planned_space) +
                     (size_t)(GI_MEDIAN_ROWS + size.height) * GI_MEDIAN_PITCH * sizeof(int32_t);
    size_t bytes = !gi_median_can_be_planned(size) ? ranked
                   : gi_median_by_network(size)    ? planned
                                                   : GI_MAX(planned, ranked);
    return (struct gi_size){ (int)(bytes / sizeof(float)), 1 };
}

/* Fitted to AVX2 on frames of 2048x2048. */
static double cost(const void *args)
{
    struct gi_size size = ((const struct gi_window *)args)->size;
    double area = size.width * size.height;
    if (!gi_median_can_be_planned(size))
        return 20 + 0.005 * gi_ranked_pixels(size);
    return (size.width == size.height && area <= GI_NETWORK_AREA ? 0.11 : 0.2) * area;
}

const struct gi_kernel gi_median_kernel = {
    .name = "median",
    GI_WINDOW_GEOMETRY,
    .keeps_units = gi_always,
    .temp_size = temp_size,
    .cost = cost,
    .cpu = GI_CPU_PATHS(gi_median),
    .cuda = GI_CUDA_PATH(gi_median),
};

static struct gi_problem check(const void *args)
{
    struct gi_size size = ((const struct gi_window *)args)->size;
    if (size.width % 2 == 0 || size.height % 2 == 0)
        return (struct gi_problem){ "size", "size must be odd, so that the window has a middle" };
    return gi_window_check(args);
}

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    (void)in_count;
    return gi_window_lower(&gi_median_kernel, args, in[0], builder);
}

#define SIZE_PARAM                                                                               \
    .name = "size", .type = GI_PARAM_SIZE, .offset = offsetof(struct gi_window, size), .min = 1, \
    .max = GI_MEDIAN_MAX_SIZE, .help = "the window in pixels, N or WxH, odd"

static const struct gi_param median_params[] = {
    { SIZE_PARAM, .required = true },
    GI_WINDOW_PARAMS,
    { 0 },
};

const struct gi_op gi_op_median = {
    .name = "median",
    .summary = "The median of a window round each pixel.",
    .example = "[median]\nsize = 5\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = median_params,
    .args_size = sizeof(struct gi_median_args),
    .check = check,
    .lower = lower,
};

static const char *const side_names[] = { "both", "bright", "dark", NULL };

static const struct gi_param despeckle_params[] = {
    { SIZE_PARAM, .default_value = "3" },
    { .name = "threshold",
      .type = GI_PARAM_NUMBER,
      .offset = offsetof(struct gi_median_args, threshold),
      .min = 0,
      .max = FLT_MAX,
      .required = true,
      .has_given = true,
      .given_offset = offsetof(struct gi_median_args, despeckles),
      .help = "how far from the median a pixel may lie" },
    { .name = "side",
      .type = GI_PARAM_CHOICE,
      .offset = offsetof(struct gi_median_args, side),
      .choices = side_names,
      .default_value = "both",
      .help = "which outliers to replace" },
    GI_BORDER_PARAMS,
    GI_REPEAT_PARAM,
    { 0 },
};

const struct gi_op gi_op_despeckle = {
    .name = "despeckle",
    .summary = "Replaces NaN, and pixels far from their window's median, by that median.",
    .example = "[despeckle]\nthreshold = 500\nside = bright\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = despeckle_params,
    .args_size = sizeof(struct gi_median_args),
    .check = check,
    .lower = lower,
};

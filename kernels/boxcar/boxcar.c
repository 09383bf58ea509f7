#include "kernels/boxcar/boxcar.h"

#include <math.h>

#include "kernels/window/strips.h"

/* Overwrites the values. */
static float doubling_sum(float *values, int count)
{
    float sum = -0.0f;
    for (int block = 1; block <= count; block *= 2) {
        if (!(count & block))
            continue;
        for (int half = 1; half < block; half *= 2)
            for (int i = 0; i < block; i += 2 * half)
                values[i] += values[i + half];
        sum += values[0];
        values += block;
    }
    return sum;
}

/* Sums the window's column at input position x, from row `top` down. */
static float column_sum(const struct gi_window *window, const struct gi_plane *in, int x, int top,
                        float *used)
{
    float values[GI_BOXCAR_MAX_SIZE];
    *used = 0;
    for (int i = 0; i < window->size.height; i++) {
        float value;
        bool left_out = !gi_window_takes(window, in, x, top + i, &value);
        values[i] = left_out ? -0.0f : value;
        *used += left_out ? 0.0f : 1.0f;
    }
    return doubling_sum(values, window->size.height);
}

void gi_boxcar_reference(const struct gi_call *call)
{
    const struct gi_boxcar_args *args = call->args;
    const struct gi_window *window = &args->window;
    const struct gi_plane *in = &call->in[0], *out = &call->out;
    int span = window->size.width, lead = gi_window_lead(window, span);
    float *sums = call->temp.data, *counts = (float *)((char *)sums + call->temp.pitch);

    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        int top = y - gi_window_lead(window, window->size.height);
        for (int i = 0; i < out->width + span - 1; i++)
            sums[i] = column_sum(window, in, i - lead, top, &counts[i]);

        float *result = gi_plane_row(out, y);
        for (int x = 0; x < out->width; x++) {
            float columns[GI_BOXCAR_MAX_SIZE], used = 0;
            for (int i = 0; i < span; i++) {
                columns[i] = sums[x + i];
                used += counts[x + i];
            }
            float sum = doubling_sum(columns, span);
            if (used == 0 || gi_window_keeps_hole(window, in, x, y))
                result[x] = gi_nan();
            else
                result[x] = args->normalize ? sum / used : sum;
        }
    }
}

static struct gi_size temp_size(const void *args, struct gi_size in, int out_rows, bool on_device)
{
    const struct gi_boxcar_args *boxcar = args;
#if GI_WITH_CUDA
    if (on_device)
        return gi_boxcar_device_temp(boxcar, in, out_rows);
#else
    (void)out_rows, (void)on_device;
#endif
    /* One row for sums and one for pixel counts, each a spare line and then a doubling. */
    struct gi_size size = boxcar->window.size;
    int fast = (1 + gi_doubling_lines(size.height)) * gi_strips_plan(size, in.width).pitch;
    return (struct gi_size){ GI_MAX(fast, in.width + size.width), 2 };
}

static double cost(const void *args)
{
    const struct gi_window *window = args;
    double width = window->size.width, height = window->size.height;
    /* Fitted to AVX2 on frames of 2048x2048: the doublings, then the strips' overlap. */
    double with_nan = 0.15 + 0.1 * log2(width * height) + 0.0025 * (width + height);
    return window->nan == GI_NAN_PROPAGATE ? with_nan : 2.2 * with_nan;
}

static bool keeps_units(const void *args)
{
    return ((const struct gi_boxcar_args *)args)->normalize;
}

const struct gi_kernel gi_boxcar_kernel = {
    .name = "boxcar",
    GI_WINDOW_GEOMETRY,
    .keeps_units = keeps_units,
    .temp_size = temp_size,
    .cost = cost,
    .cpu = GI_CPU_PATHS(gi_boxcar),
    .cuda = GI_CUDA_PATH(gi_boxcar),
};

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    (void)in_count;
    return gi_window_lower(&gi_boxcar_kernel, args, in[0], builder);
}

static const char *const anchor_names[] = { "center", "corner", NULL };

static const struct gi_param params[] = {
    GI_SIZE_PARAM(GI_BOXCAR_MAX_SIZE),
    { .name = "normalize",
      .type = GI_PARAM_BOOL,
      .offset = offsetof(struct gi_boxcar_args, normalize),
      .default_value = "true",
      .help = "the mean, or else the sum" },
    { .name = "anchor",
      .type = GI_PARAM_CHOICE,
      .offset = offsetof(struct gi_boxcar_args, window.anchor),
      .choices = anchor_names,
      .default_value = "center",
      .help = "size 4 covers -2..+1 from the center, and 0..3 from the corner" },
    GI_WINDOW_PARAMS,
    { 0 },
};

const struct gi_op gi_op_boxcar = {
    .name = "boxcar",
    .summary = "The mean or sum of a window round each pixel.",
    .example = "[boxcar]\nsize = 7x3\nborder = mirror\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct gi_boxcar_args),
    .check = gi_window_check,
    .lower = lower,
};

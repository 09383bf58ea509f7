#include "kernels/resample/resize.h"

struct gi_resize_work gi_resize_work_with_weights(const struct gi_call *call)
{
    struct gi_resize_work work = gi_resize_work_of(call, false);
    for (int x = 0; x < work.across.count; x++)
        gi_resize_weigh(&work.across, x);
    for (int i = 0; i < work.down.count; i++)
        gi_resize_weigh(&work.down, i);
    return work;
}

/* `samples` is that of the first tap, and each next lies `stride` floats on. */
static float weighted_sum(const struct gi_resize_weights *filter, int index, const float *samples,
                          size_t stride)
{
    double sum = -0.0;
    for (int tap = 0; tap < filter->taps[index].count; tap++) {
        double weight = *gi_resize_weight(filter, index, tap);
        if (weight != 0)
            sum += weight * samples[(size_t)tap * stride];
    }
    return (float)sum;
}

void gi_resize_reference(const struct gi_call *call)
{
    struct gi_resize_work work = gi_resize_work_with_weights(call);
    const struct gi_plane *between = &work.between, *out = &call->out;
    for (int y = between->rows.first; y < between->rows.first + between->rows.count; y++) {
        const float *row = gi_plane_row(&call->in[0], y);
        float *result = gi_plane_row(between, y);
        for (int x = 0; x < out->width; x++)
            result[x] = weighted_sum(&work.across, x, row + work.across.taps[x].first, 1);
    }
    for (int i = 0; i < out->rows.count; i++) {
        const float *top = gi_plane_row(between, work.down.taps[i].first);
        float *result = gi_plane_row(out, out->rows.first + i);
        for (int x = 0; x < out->width; x++)
            result[x] = weighted_sum(&work.down, i, top + x, between->pitch / sizeof(float));
    }
}

static double cost(const void *args)
{
    const struct gi_resize_args *resize = args;
    /* A result draws on more pixels as the frame shrinks. Only `scale` tells by how much. */
    double shrink = resize->scale > 0 ? 1 / resize->scale : 1;
    return (0.5 + 0.5 * gi_filter_reach(resize->filter)) * (1 + shrink * shrink);
}

const struct gi_kernel gi_resize_kernel = {
    .name = "resize",
    .size = gi_resize_size,
    .to_input = gi_resize_to_input,
    .keeps_units = gi_always,
    .rows = gi_resize_rows,
    .temp_size = gi_resize_temp,
    .cost = cost,
    .cpu = GI_CPU_PATHS(gi_resize),
    .cuda = GI_CUDA_PATH(gi_resize),
};

static struct gi_problem check(const void *args)
{
    const struct gi_resize_args *resize = args;
    bool has_size = resize->size.width || resize->size.height, has_scale = resize->scale > 0;
    if (has_size && has_scale)
        return (struct gi_problem){ "scale", "scale cannot go with width or height" };
    if (!has_size && !has_scale)
        return (struct gi_problem){ NULL, "resize needs width, height or both, or else scale" };
    return (struct gi_problem){ 0 };
}

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    return builder->map(builder, &gi_resize_kernel, args, in, in_count);
}

static const struct gi_param params[] = {
    { .name = "width",
      .type = GI_PARAM_INT,
      .offset = offsetof(struct gi_resize_args, size.width),
      .min = 1,
      .max = GI_MAX_WIDTH,
      .help = "in pixels; without height, the frame keeps its proportions" },
    { .name = "height",
      .type = GI_PARAM_INT,
      .offset = offsetof(struct gi_resize_args, size.height),
      .min = 1,
      .max = GI_MAX_HEIGHT,
      .help = "in pixels; without width, the frame keeps its proportions" },
    { .name = "scale",
      .type = GI_PARAM_NUMBER,
      .offset = offsetof(struct gi_resize_args, scale),
      .min = 1.0 / GI_MAX_WIDTH,
      .max = GI_MAX_WIDTH,
      .is_main = true,
      .help = "a factor for both sides, instead of width and height" },
    GI_FILTER_PARAM(struct gi_resize_args),
    { 0 },
};

const struct gi_op gi_op_resize = {
    .name = "resize",
    .summary = "Resamples each frame to another size.",
    .example = "[resize]\nscale = 0.5\nfilter = lanczos\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct gi_resize_args),
    .check = check,
    .lower = lower,
};

#include "kernels/deviation/deviation.h"

#include "kernels/window/strips.h"

static struct gi_group column_group(const struct gi_call *call, int x, int top)
{
    const struct gi_window *window = call->args;
    struct gi_merge merge = { 0 };
    for (int y = top; y < top + window->size.height; y++) {
        float value;
        if (gi_window_takes(window, &call->in[0], x, y, &value))
            gi_merge_take(&merge, (struct gi_group){ 1, value, 0 });
    }
    return gi_merged(&merge, 1 / merge.count);
}

void gi_deviation_reference(const struct gi_call *call)
{
    const struct gi_window *window = call->args;
    const struct gi_plane *out = &call->out;
    int span = window->size.width, lead = gi_window_lead(window, span);
    struct gi_group *columns = call->temp.data;

    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        int top = y - gi_window_lead(window, window->size.height);
        for (int i = 0; i < out->width + span - 1; i++)
            columns[i] = column_group(call, i - lead, top);

        float *result = gi_plane_row(out, y);
        for (int x = 0; x < out->width; x++) {
            struct gi_merge merge = { 0 };
            for (int i = x; i < x + span; i++)
                gi_merge_take(&merge, columns[i]);
            bool is_hole = gi_window_keeps_hole(window, &call->in[0], x, y);
            result[x] = is_hole ? gi_nan() : gi_merged_deviation(&merge, 1 / merge.count);
        }
    }
}

static struct gi_size temp_size(const void *args, struct gi_size in, int out_rows, bool on_device)
{
    (void)out_rows;
    const struct gi_window *window = args;
    if (on_device)
        return (struct gi_size){ 0, 0 };
    int lines = GI_DEVIATION_LINES + window->size.height;
    int fast = lines * gi_strips_plan(window->size, in.width).pitch;
    int plain = (in.width + window->size.width) * (int)(sizeof(struct gi_group) / sizeof(float));
    return (struct gi_size){ GI_MAX(fast, plain), 1 };
}

static double cost(const void *args)
{
    const struct gi_window *window = args;
    /* Fitted to AVX2 on frames of 2048x2048: the square root, then each pixel or column merged. */
    double whole = 1.5 + 0.27 * (window->size.width + window->size.height);
    return gi_deviation_is_whole(window) ? whole : 2 * whole;
}

const struct gi_kernel gi_deviation_kernel = {
    .name = "deviation",
    GI_WINDOW_GEOMETRY,
    .temp_size = temp_size,
    .cost = cost,
    .cpu = GI_CPU_PATHS(gi_deviation),
    .cuda = GI_CUDA_PATH(gi_deviation),
};

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    (void)in_count;
    return gi_window_lower(&gi_deviation_kernel, args, in[0], builder);
}

static const struct gi_param params[] = {
    GI_SIZE_PARAM(GI_DEVIATION_MAX_SIZE),
    GI_WINDOW_PARAMS,
    { 0 },
};

const struct gi_op gi_op_deviation = {
    .name = "deviation",
    .summary = "The population standard deviation of a window round each pixel.",
    .example = "[deviation]\nsize = 5\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct gi_window),
    .check = gi_window_check,
    .lower = lower,
};

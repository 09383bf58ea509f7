#include "kernels/extremes/extremes.h"

#include "kernels/ranks.h"
#include "kernels/window/strips.h"

struct extreme {
    float value; /* NaN until there is one */
    bool has_value;
};

static void consider(struct extreme *best, float value, bool is_maximum)
{
    bool wins = (gi_signed_key(value) > gi_signed_key(best->value)) == is_maximum;
    if (!best->has_value || isnan(value) || (wins && !isnan(best->value)))
        *best = (struct extreme){ value, true };
}

static struct extreme column_extreme(const struct gi_call *call, int x, int top, bool is_maximum)
{
    const struct gi_window *window = call->args;
    struct extreme best = { gi_nan(), false };
    for (int y = top; y < top + window->size.height; y++) {
        float value;
        if (gi_window_takes(window, &call->in[0], x, y, &value))
            consider(&best, value, is_maximum);
    }
    return best;
}

static void reference(const struct gi_call *call, bool is_maximum)
{
    const struct gi_window *window = call->args;
    const struct gi_plane *out = &call->out;
    int span = window->size.width, lead = gi_window_lead(window, span);
    struct extreme *columns = call->temp.data;

    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        int top = y - gi_window_lead(window, window->size.height);
        for (int i = 0; i < out->width + span - 1; i++)
            columns[i] = column_extreme(call, i - lead, top, is_maximum);

        float *result = gi_plane_row(out, y);
        for (int x = 0; x < out->width; x++) {
            struct extreme best = { gi_nan(), false };
            for (int i = x; i < x + span; i++)
                if (columns[i].has_value)
                    consider(&best, columns[i].value, is_maximum);
            result[x] = gi_window_keeps_hole(window, &call->in[0], x, y) ? gi_nan() : best.value;
        }
    }
}

void gi_minimum_reference(const struct gi_call *call)
{
    reference(call, false);
}

void gi_maximum_reference(const struct gi_call *call)
{
    reference(call, true);
}

static struct gi_size temp_size(const void *args, struct gi_size in, int out_rows, bool on_device)
{
    const struct gi_window *window = args;
#if GI_WITH_CUDA
    if (on_device)
        return gi_extremes_device_temp(window, in, out_rows);
#else
    (void)out_rows;
    (void)on_device;
#endif
    /* The strip's own line, and then a doubling. */
    int lines = 1 + gi_doubling_lines(window->size.height);
    int fast = lines * gi_strips_plan(window->size, in.width).pitch;
    int plain = (in.width + window->size.width) * (int)(sizeof(struct extreme) / sizeof(float));
    return (struct gi_size){ GI_MAX(fast, plain), 1 };
}

static double cost(const void *args)
{
    const struct gi_window *window = args;
    double width = window->size.width, height = window->size.height;
    /* Fitted to AVX2 on frames of 2048x2048: the keys, the doublings, then the strips' overlap. */
    return 0.7 + 0.12 * log2(width * height) + 0.0025 * (width + height);
}

static const struct gi_param params[] = {
    GI_SIZE_PARAM(GI_EXTREMES_MAX_SIZE),
    GI_WINDOW_PARAMS,
    { 0 },
};

#define DEFINE_EXTREME(op, summary_text)                                           \
    const struct gi_kernel gi_##op##_kernel = {                                    \
        .name = #op,                                                               \
        GI_WINDOW_GEOMETRY,                                                        \
        .keeps_units = gi_always,                                                  \
        .temp_size = temp_size,                                                    \
        .cost = cost,                                                              \
        .cpu = GI_CPU_PATHS(gi_##op),                                              \
        .cuda = GI_CUDA_PATH(gi_##op),                                             \
    };                                                                             \
    static gi_value lower_##op(const void *args, const gi_value *in, int in_count, \
                               struct gi_builder *builder)                         \
    {                                                                              \
        (void)in_count;                                                            \
        return gi_window_lower(&gi_##op##_kernel, args, in[0], builder);           \
    }                                                                              \
    const struct gi_op gi_op_##op = {                                              \
        .name = #op,                                                               \
        .summary = (summary_text),                                                 \
        .example = "[" #op "]\nsize = 15\n",                                       \
        .min_inputs = 1,                                                           \
        .max_inputs = 1,                                                           \
        .params = params,                                                          \
        .args_size = sizeof(struct gi_window),                                     \
        .check = gi_window_check,                                                  \
        .lower = lower_##op,                                                       \
    }

DEFINE_EXTREME(minimum, "The least value in a window round each pixel: grey erosion.");
DEFINE_EXTREME(maximum, "The greatest value in a window round each pixel: grey dilation.");

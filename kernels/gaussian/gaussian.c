#include "kernels/gaussian/gaussian.h"

#include <math.h>

enum { MAX_SIGMA = 1000, MAX_TRUNCATE = 10 };

struct gaussian_keys {
    struct gi_window window; /* its size comes from sigma */
    struct gi_pair sigma;
    double truncate;
};

struct cell {
    double value, weight;
};

/* Weighs 2 * radius + 1 cells. */
static struct cell weigh(const struct gi_call *call, enum gi_gaussian_axis axis,
                         const struct cell *cells)
{
    const struct gi_window *window = call->args;
    const float *weights = gi_plane_row(&call->in[1], (int)axis);
    int radius = (axis == GI_GAUSSIAN_DOWN ? window->size.height : window->size.width) / 2;
    struct cell sum = { -0.0, -0.0 };
    for (int i = radius; i >= 0; i--) {
        struct cell low = cells[radius - i];
        struct cell high = i ? cells[radius + i] : (struct cell){ -0.0, -0.0 };
        if (gi_gaussian_leaves_out(window)) {
            sum.value += weights[i] * (low.value + high.value);
            sum.weight += weights[i] * (low.weight + high.weight);
        } else {
            sum.value = fmaf(weights[i], (float)low.value + (float)high.value, (float)sum.value);
        }
    }
    return sum;
}

static struct cell cell_at(const struct gi_window *window, const struct gi_plane *in, int x, int y)
{
    float value;
    bool is_taken = gi_window_takes(window, in, x, y, &value);
    return is_taken ? (struct cell){ value, 1 } : (struct cell){ 0, 0 };
}

void gi_gaussian_reference(const struct gi_call *call)
{
    const struct gi_window *window = call->args;
    const struct gi_plane *in = &call->in[0], *out = &call->out;
    struct gi_size size = window->size;
    struct cell *column = call->temp.data, *sums = column + size.height;
    int left = -gi_window_lead(window, size.width);

    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        int top = y - gi_window_lead(window, size.height);
        for (int x = 0; x < out->width + size.width - 1; x++) {
            for (int i = 0; i < size.height; i++)
                column[i] = cell_at(window, in, left + x, top + i);
            sums[x] = weigh(call, GI_GAUSSIAN_DOWN, column);
        }
        float *result = gi_plane_row(out, y);
        for (int x = 0; x < out->width; x++) {
            struct cell sum = weigh(call, GI_GAUSSIAN_ACROSS, sums + x);
            result[x] =
                (float)(gi_gaussian_leaves_out(window) ? sum.value / sum.weight : sum.value);
            if (gi_window_keeps_hole(window, in, x, y))
                result[x] = gi_nan();
        }
    }
}

static struct gi_size temp_size(const void *args, struct gi_size in, int out_rows, bool on_device)
{
    const struct gi_window *window = args;
    struct gi_size size = window->size;
    if (on_device)
        return gi_gaussian_fits_strip(window)
                   ? (struct gi_size){ 0, 0 }
                   : (struct gi_size){ GI_ROUND_UP(in.width, 4) * gi_gaussian_cell_bytes(window) /
                                           (int)sizeof(float),
                                       out_rows };
    size_t rows = (size_t)GI_MIN(out_rows, GI_GAUSSIAN_BLOCK_ROWS);
    size_t fast = rows * gi_gaussian_line_bytes(window, in.width) +
                  (rows + (size_t)size.height) * GI_GAUSSIAN_PANEL_BYTES;
    size_t reference = (size_t)(size.height + in.width + size.width) * sizeof(struct cell);
    return (struct gi_size){ (int)(GI_MAX(fast, reference) / sizeof(float)), 1 };
}

static double cost(const void *args)
{
    const struct gi_window *window = args;
    double plain = 0.5 + 0.03 * (window->size.width + window->size.height);
    return gi_gaussian_leaves_out(window) ? 5 * plain : plain;
}

const struct gi_kernel gi_gaussian_kernel = {
    .name = "gaussian",
    .takes_weights = true,
    GI_WINDOW_GEOMETRY,
    .keeps_units = gi_always,
    .temp_size = temp_size,
    .cost = cost,
    .cpu = GI_CPU_PATHS(gi_gaussian),
    .cuda = GI_CUDA_PATH(gi_gaussian),
};

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    (void)in_count;
    const struct gaussian_keys *keys = args;
    struct gi_window *window = builder->own(builder, sizeof *window);
    *window = keys->window;
    window->size = gi_gaussian_window_size(keys->sigma, keys->truncate);
    struct gi_size size = gi_gaussian_weights_size(window->size);
    float *weights = builder->own(builder, (size_t)(size.width * size.height) * sizeof(float));
    gi_gaussian_weights(keys->sigma, window->size, weights);
    return gi_window_lower_weighted(&gi_gaussian_kernel, window, in[0],
                                    builder->weights(builder, size, weights), builder);
}

static const struct gi_param params[] = {
    { .name = "sigma",
      .type = GI_PARAM_PAIR,
      .offset = offsetof(struct gaussian_keys, sigma),
      .max = MAX_SIGMA,
      .required = true,
      .help = "the standard deviation in pixels, S or SXxSY; 0 leaves an axis alone" },
    { .name = "truncate",
      .type = GI_PARAM_NUMBER,
      .offset = offsetof(struct gaussian_keys, truncate),
      .max = MAX_TRUNCATE,
      .default_value = "4",
      .help = "how many sigmas the window reaches to each side" },
    GI_WINDOW_PARAMS,
    { 0 },
};

const struct gi_op gi_op_gaussian = {
    .name = "gaussian",
    .summary = "A gaussian blur, as scipy.ndimage.gaussian_filter.",
    .example = "[gaussian]\nsigma = 2.5\nborder = symmetric\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct gaussian_keys),
    .check = gi_window_check,
    .lower = lower,
};

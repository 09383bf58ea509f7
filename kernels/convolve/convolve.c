#include "kernels/convolve/convolve.h"

#include <float.h>
#include <math.h>

#include "kernels/fft/convolve_fft.h"
#include "kernels/window/strips.h"

enum method { DIRECT, FFT };
/* From this many weights on, the FFT is several times as fast on a CPU. */
enum { HINTED_WEIGHTS = 21 * 21 };

struct convolve_keys {
    struct gi_window window; /* its size comes from the weights */
    struct gi_matrix kernel;
    bool normalize;
    int method; /* enum method */
};

float gi_convolve_pixel(const struct gi_call *call, int x, int y)
{
    float value;
    gi_window_takes(call->args, &call->in[0], x, y, &value);
    return value;
}

static float window_sum(const struct gi_call *call, struct gi_size size, int left, int top)
{
    float total = 0;
    for (int y = 0; y < size.height; y++) {
        const float *weights = gi_plane_row(&call->in[1], size.height - 1 - y);
        float sum = 0;
        for (int x = 0; x < size.width; x++) {
            float weight = weights[size.width - 1 - x];
            if (weight != 0)
                sum += weight * gi_convolve_pixel(call, left + x, top + y);
        }
        total += sum;
    }
    return total;
}

void gi_convolve_reference(const struct gi_call *call)
{
    const struct gi_window *window = call->args;
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        float *result = gi_plane_row(out, y);
        for (int x = 0; x < out->width; x++)
            result[x] =
                window_sum(call, window->size, x - gi_window_lead(window, window->size.width),
                           y - gi_window_lead(window, window->size.height));
    }
}

/* A line for each row of the window, and one for the strip. */
struct gi_size gi_convolve_temp(const void *args, struct gi_size in, int out_rows, bool on_device)
{
    (void)out_rows;
    const struct gi_window *window = args;
    if (on_device)
        return (struct gi_size){ 0, 0 };
    return (struct gi_size){
        (window->size.height + 1) * gi_strips_plan(window->size, in.width).pitch, 1
    };
}

static double cost(const void *args)
{
    const struct gi_window *window = args;
    return 0.7 + 0.05 * window->size.width * window->size.height;
}

static bool keeps_units(const void *args)
{
    return ((const struct gi_convolve_args *)args)->keeps_units;
}

static const char *hint(const void *args)
{
    struct gi_size size = ((const struct gi_window *)args)->size;
    return size.width * size.height < HINTED_WEIGHTS ? NULL
                                                     : "method = fft is much faster for a kernel "
                                                       "this large, and differs only in rounding";
}

const struct gi_kernel gi_convolve_kernel = {
    .name = "convolve",
    .takes_weights = true,
    GI_WINDOW_GEOMETRY,
    .keeps_units = keeps_units,
    .temp_size = gi_convolve_temp,
    .cost = cost,
    .hint = hint,
    .cpu = GI_CPU_PATHS(gi_convolve),
    .cuda = GI_CUDA_PATH(gi_convolve),
};

struct gi_problem gi_convolve_check_window(const void *args)
{
    const struct gi_window *window = args;
    if (window->border == GI_BORDER_SHRINK)
        return (struct gi_problem){ "border", "border = shrink would leave pixels out, which "
                                              "these weights cannot make up for" };
    if (window->nan != GI_NAN_PROPAGATE)
        return (struct gi_problem){ "nan", "nan must be propagate, as these weights cannot make up "
                                           "for pixels left out; close holes in an earlier step" };
    return gi_window_check(args);
}

static int weight_count(const struct gi_matrix *kernel)
{
    return kernel->size.width * kernel->size.height;
}

/* Whether typed weights sum to `wanted`, but for rounding, as 0.1 0.2 -0.3 do to 0. */
static bool sums_to(const struct gi_matrix *kernel, double wanted, double *sum)
{
    double scale = 0;
    *sum = 0;
    for (int i = 0; i < weight_count(kernel); i++) {
        *sum += kernel->values[i];
        scale += fabs(kernel->values[i]);
    }
    return fabs(*sum - wanted) <= scale * weight_count(kernel) * DBL_EPSILON;
}

static struct gi_problem check(const void *args)
{
    const struct convolve_keys *keys = args;
    double sum;
    if (keys->normalize && keys->kernel.values && sums_to(&keys->kernel, 0, &sum))
        return (struct gi_problem){ "normalize",
                                    "the kernel's weights sum to 0, so it cannot be normalized" };
    return gi_convolve_check_window(args);
}

static gi_value typed_weights(const struct convolve_keys *keys, struct gi_convolve_args *args,
                              struct gi_builder *builder)
{
    const struct gi_matrix *kernel = &keys->kernel;
    double sum;
    args->keeps_units |= sums_to(kernel, 1, &sum);
    args->window.size = kernel->size;
    float *weights = builder->own(builder, (size_t)weight_count(kernel) * sizeof(float));
    for (int i = 0; i < weight_count(kernel); i++)
        weights[i] = (float)(keys->normalize ? kernel->values[i] / sum : kernel->values[i]);
    return builder->weights(builder, kernel->size, weights);
}

static gi_value image_weights(const struct convolve_keys *keys, struct gi_convolve_args *args,
                              struct gi_builder *builder)
{
    gi_value weights = builder->operand(builder, keys->kernel.image);
    args->window.size = builder->weights_size(builder, weights);
    if (!keys->normalize)
        return weights;
    gi_value sum =
        builder->measure(builder, (struct gi_measure){ .statistic = GI_STATISTIC_SUM }, weights);
    return builder->pointwise(builder, GI_OP_DIVIDE, (gi_value[]){ weights, sum });
}

static gi_value lower(const void *step_args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    (void)in_count;
    const struct convolve_keys *keys = step_args;
    struct gi_convolve_args *args = builder->own(builder, sizeof *args);
    *args = (struct gi_convolve_args){ keys->window, keys->normalize };
    args->window.anchor = GI_ANCHOR_FLIPPED;
    gi_value weights = (keys->kernel.values ? typed_weights : image_weights)(keys, args, builder);
    if (keys->method == FFT)
        return gi_convolve_fft_lower(&args->window, args->keeps_units, in[0], weights, builder);
    return gi_window_lower_weighted(&gi_convolve_kernel, args, in[0], weights, builder);
}

static const struct gi_param params[] = {
    { .name = "kernel",
      .type = GI_PARAM_MATRIX,
      .offset = offsetof(struct convolve_keys, kernel),
      .required = true,
      .help = "the weights, as 1 2 1 / 2 4 2 / 1 2 1, or an image's name" },
    { .name = "normalize",
      .type = GI_PARAM_BOOL,
      .offset = offsetof(struct convolve_keys, normalize),
      .default_value = "false",
      .help = "divide the weights by their sum" },
    { .name = "method",
      .type = GI_PARAM_CHOICE,
      .offset = offsetof(struct convolve_keys, method),
      .choices = (const char *const[]){ "direct", "fft", NULL },
      .default_value = "direct",
      .help = "sum each window, or use the FFT, which is faster for large kernels" },
    GI_WINDOW_PARAMS,
    { 0 },
};

const struct gi_op gi_op_convolve = {
    .name = "convolve",
    .summary = "A convolution with any weights, as scipy.ndimage.convolve.",
    .example = "[convolve]\nkernel = 1 2 1 / 2 4 2 / 1 2 1\nnormalize = true\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct convolve_keys),
    .check = check,
    .lower = lower,
};

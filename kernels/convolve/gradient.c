#include "kernels/convolve/convolve.h"
#include "kernels/convolve/sobel.h"

void gi_gradient_reference(const struct gi_call *call)
{
    const struct gi_plane *out = &call->out;
    int lead = gi_window_lead(call->args, 3);
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        float *result = gi_plane_row(out, y);
        for (int x = 0; x < out->width; x++) {
            float pixels[3][3];
            for (int row = 0; row < 3; row++)
                for (int column = 0; column < 3; column++)
                    pixels[row][column] =
                        gi_convolve_pixel(call, x - lead + column, y - lead + row);
            result[x] = gi_sobel(pixels[0], pixels[1], pixels[2]);
        }
    }
}

static double cost(const void *args)
{
    (void)args;
    return 1.2;
}

const struct gi_kernel gi_gradient_kernel = {
    .name = "gradient",
    GI_WINDOW_GEOMETRY,
    .temp_size = gi_convolve_temp,
    .cost = cost,
    .cpu = GI_CPU_PATHS(gi_gradient),
    .cuda = GI_CUDA_PATH(gi_gradient),
};

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    (void)in_count;
    struct gi_window *window = builder->own(builder, sizeof *window);
    *window = *(const struct gi_window *)args;
    window->size = (struct gi_size){ 3, 3 };
    return gi_window_lower(&gi_gradient_kernel, window, in[0], builder);
}

static const struct gi_param params[] = { GI_WINDOW_PARAMS, { 0 } };

const struct gi_op gi_op_gradient = {
    .name = "gradient",
    .summary = "The strength of edges: the magnitude of the two 3x3 Sobel responses.",
    .example = "[gradient]\nborder = mirror\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct gi_window),
    .check = gi_convolve_check_window,
    .lower = lower,
};

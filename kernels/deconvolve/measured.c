#include "kernels/deconvolve/deconvolve.h"

void gi_measured_reference(const struct gi_call *call)
{
    bool only_holes = ((const struct gi_measured_args *)call->args)->only_holes;
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        const float *samples = gi_plane_row(&call->in[0], y);
        float *results = gi_plane_row(out, y);
        for (int x = 0; x < out->width; x++)
            results[x] = gi_measured_sample(only_holes, samples[x], only_holes ? results[x] : 0);
    }
}

const struct gi_kernel gi_measured_kernel = {
    .name = "measured samples",
    .reads_samples = true, /* it makes no use of a texture */
    .cpu = GI_CPU_PATHS(gi_measured),
    .cuda = GI_CUDA_PATH(gi_measured),
};

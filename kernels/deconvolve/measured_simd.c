#define GI_ON_VECTORS
#include "kernels/deconvolve/deconvolve.h"

void GI_SIMD_NAME(gi_measured)(const struct gi_call *call)
{
    bool only_holes = ((const struct gi_measured_args *)call->args)->only_holes;
    const struct gi_plane out = call->out;
    for (int y = out.rows.first; y < out.rows.first + out.rows.count; y++) {
        const float *samples = gi_plane_row(&call->in[0], y);
        float *results = gi_plane_row(&out, y);
        for (int x = 0; x < out.width; x += GI_LANES)
            gi_vstore(results + x,
                      gi_measured_sample(only_holes, gi_vload(samples + x),
                                         only_holes ? gi_vload(results + x) : gi_vsplat(0)));
    }
}

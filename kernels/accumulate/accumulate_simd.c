#include "kernels/accumulate/accumulate.h"
#include "kernels/simd.h"

void GI_SIMD_NAME(gi_accumulate)(const struct gi_call *call)
{
    const struct gi_plane *out = &call->out;
    double weight = ((const struct gi_accumulate_args *)call->args)->weight;
    int width = out->width;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        const double *total = gi_plane_row(&call->in[0], y);
        const float *frame = gi_plane_row(&call->in[1], y);
        double *result = gi_plane_row(out, y);
        for (int x = 0; x < width; x += GI_F64_LANES)
            gi_vstore_f64(result + x,
                          gi_vload_f64(total + x) + weight * gi_vload_widened(frame + x));
    }
}

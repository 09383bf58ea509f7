#include "kernels/pointwise/add.h"
#include "kernels/simd.h"

void GI_SIMD_NAME(gi_add)(const struct gi_call *call)
{
    const struct gi_plane *out = &call->out;
    int width = out->width;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        const float *a = gi_plane_row(&call->in[0], y), *b = gi_plane_row(&call->in[1], y);
        float *sum = gi_plane_row(out, y);
        for (int x = 0; x < width; x += GI_LANES)
            gi_vstore(sum + x, gi_vload(a + x) + gi_vload(b + x));
    }
}

#include "kernels/pointwise/add.h"

void gi_add_reference(const struct gi_call *call)
{
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        const float *a = gi_plane_row(&call->in[0], y), *b = gi_plane_row(&call->in[1], y);
        float *sum = gi_plane_row(out, y);
        for (int x = 0; x < out->width; x++)
            sum[x] = a[x] + b[x];
    }
}

const struct gi_kernel gi_add_kernel = {
    .name = "add",
    .cpu = GI_CPU_PATHS(gi_add),
    .cuda = GI_CUDA_PATH(gi_add),
};

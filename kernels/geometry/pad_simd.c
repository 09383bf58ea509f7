#include "kernels/geometry/pad.h"
#include "kernels/simd.h"

void GI_SIMD_NAME(gi_pad)(const struct gi_call *call)
{
    const struct gi_pad_args *args = call->args;
    const struct gi_plane *in = &call->in[0], *out = &call->out;
    int first = GI_MIN(GI_MAX(-args->x, 0), out->width);
    int end = GI_MAX(GI_MIN(in->width - args->x, out->width), first);
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        float *to = gi_plane_row(out, y);
        int row = gi_border_row(args->border, in, args->y + y);
        if (row == GI_OUTSIDE) {
            for (int x = 0; x < out->width; x += GI_LANES)
                gi_vstore(to + x, gi_vsplat(args->fill));
            continue;
        }
        const float *from = gi_plane_row(in, in->rows.first + row);
        if (end > first)
            memcpy(to + first, from + (args->x + first), (size_t)(end - first) * sizeof(float));
        gi_pad_pixels(call, y, 0, first);
        gi_pad_pixels(call, y, end, out->width);
    }
}

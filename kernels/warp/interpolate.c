/* The scalar reference of warp. */
#include "kernels/warp/interpolate.h"

float gi_warp_pixel(const struct gi_warp *warp, const struct gi_plane *in, int x, int y)
{
    return gi_warp_sample(warp->filter, warp, in, gi_warp_position_at(warp, x, y));
}

void gi_warp_reference(const struct gi_call *call)
{
    const struct gi_plane *in = &call->in[0], *out = &call->out;
    struct gi_warp warp = gi_warp_of(call->args, (struct gi_size){ in->width, in->height });
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        float *result = gi_plane_row(out, y);
        for (int x = 0; x < out->width; x++)
            result[x] = gi_warp_pixel(&warp, in, x, y);
    }
}

#include "kernels/picture/paint.h"
#include "kernels/picture/stretch.h"

void gi_paint_reference(const struct gi_call *call)
{
    const struct gi_paint_args *args = call->args;
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        const float *row = gi_plane_row(&call->in[0], y);
        for (int x = 0; x < out->width; x++) {
            double place = args->are_labels
                               ? row[x]
                               : gi_stretched(args->stretch, args->low, args->high, row[x]);
            gi_pack_tally(call->counts, gi_paint_pixel(args, args->colours, place,
                                                       gi_plane_row(out, y), call->channel, x));
        }
    }
}

const struct gi_kernel gi_paint_kernel = {
    .name = "paint",
    .cpu = GI_CPU_PATHS(gi_paint),
    .cuda = GI_CUDA_PATH(gi_paint),
};

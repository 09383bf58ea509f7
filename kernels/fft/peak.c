#include "kernels/fft/peak.h"

void gi_peak_reference(const struct gi_call *call)
{
    const struct gi_peak_args *args = call->args;
    const struct gi_plane *in = &call->in[0], *out = &call->out;
    for (int part = out->rows.first; part < out->rows.first + out->rows.count; part++) {
        float magnitude = 0, has_holes = 0;
        int64_t end = gi_peak_part_start(args, in->height, part + 1, out->height);
        for (int64_t y = gi_peak_part_start(args, in->height, part, out->height); y < end; y++) {
            const float *row = gi_peak_row(args, in, y);
            for (int x = 0; x < in->width; x++)
                gi_peak_take(row[x], args->least, &magnitude, &has_holes);
        }
        *(struct gi_peak *)gi_plane_row(out, part) = (struct gi_peak){ magnitude, has_holes != 0 };
    }
}

const struct gi_kernel gi_peak_kernel = {
    .name = "peak",
    .reads_samples = true, /* it makes no use of a texture */
    .cpu = GI_CPU_PATHS(gi_peak),
    .cuda = GI_CUDA_PATH(gi_peak),
};

#define GI_ON_VECTORS
#include "kernels/fft/peak.h"

void GI_SIMD_NAME(gi_peak)(const struct gi_call *call)
{
    const struct gi_peak_args args = *(const struct gi_peak_args *)call->args;
    const struct gi_plane *in = &call->in[0], *out = &call->out;
    for (int part = out->rows.first; part < out->rows.first + out->rows.count; part++) {
        gi_vfloat magnitudes = { 0 }, holes = { 0 }, zeros = { 0 };
        int64_t end = gi_peak_part_start(&args, in->height, part + 1, out->height);
        for (int64_t y = gi_peak_part_start(&args, in->height, part, out->height); y < end; y++) {
            const float *row = gi_peak_row(&args, in, y);
            int x = 0;
            for (; x + GI_LANES < in->width; x += GI_LANES)
                gi_peak_take(gi_vload(row + x), args.least, &magnitudes, &holes);
            gi_peak_take(gi_vselect(gi_vlanes() < in->width - x, gi_vload(row + x), zeros),
                         args.least, &magnitudes, &holes);
        }
        struct gi_peak peak = { 0, gi_vany(holes != 0) };
        for (int lane = 0; lane < GI_LANES; lane++)
            peak.magnitude = GI_MAX(peak.magnitude, magnitudes[lane]);
        *(struct gi_peak *)gi_plane_row(out, part) = peak;
    }
}

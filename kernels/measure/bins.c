#include "kernels/measure/bins.h"

#include <math.h>

/* A sample that was clamped to an end has that end's float32 value. */
static double outermost(double end, double (*outer)(double, double))
{
    return isinf((float)end) ? end : outer(end, (float)end);
}

struct gi_bins gi_bins_over(int count, double low, double high)
{
    if (isnan(low))
        low = high = 0.5;
    if (low == high) {
        double margin = fmax(0.5, fabs(low) * 0x1p-24); /* a half would vanish beside a huge one */
        low -= margin;
        high += margin;
    }
    return (struct gi_bins){ count,
                             low,
                             high,
                             (high - low) / count,
                             count / (high - low),
                             outermost(low, fmin),
                             outermost(high, fmax) };
}

void gi_bins_reference(const struct gi_call *call)
{
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        const float *row = gi_plane_row(&call->in[0], y);
        for (int x = 0; x < out->width; x++) {
            int bin = gi_bin_of(call->args, row[x]);
            if (bin >= 0)
                call->counts[bin]++;
        }
    }
}

const struct gi_kernel gi_bins_kernel = {
    .name = "bins",
    .cpu = GI_CPU_PATHS(gi_bins),
    .cuda = GI_CUDA_PATH(gi_bins),
};

/* The gradient of one 3x3 window, for single numbers and for vectors: see lanes.h. Saved results
 * depend on the order of operations. */
#ifndef GI_KERNELS_CONVOLVE_SOBEL_H
#define GI_KERNELS_CONVOLVE_SOBEL_H

#include <math.h>

#include "kernels/pointwise/lanes.h"

#ifdef GI_ON_VECTORS
#define gi_f32_root gi_vsqrt
#else
#define gi_f32_root sqrtf
#endif

/* Powers of two, which change no digit, keep the squares within float32's range. */
GI_LANEWISE gi_f32 gi_magnitude(gi_f32 x, gi_f32 y)
{
    gi_f32 rough = x * x + y * y;
    gi_f32 scale = gi_f32_pick(rough > 0x1p100f, gi_f32_of(0x1p-70f), gi_f32_of(1));
    gi_f32 back = gi_f32_pick(rough > 0x1p100f, gi_f32_of(0x1p70f), gi_f32_of(1));
    scale = gi_f32_pick(rough < 0x1p-100f, gi_f32_of(0x1p100f), scale);
    back = gi_f32_pick(rough < 0x1p-100f, gi_f32_of(0x1p-100f), back);
    x *= scale;
    y *= scale;
    return gi_f32_root(x * x + y * y) * back;
}

/* Differences come first, so that a large offset costs no precision. The centre has no weight, but
 * a NaN there still gives NaN. */
GI_LANEWISE gi_f32 gi_sobel(const gi_f32 *above, const gi_f32 *here, const gi_f32 *below)
{
    gi_f32 across = ((above[2] - above[0]) + (below[2] - below[0])) + 2 * (here[2] - here[0]);
    gi_f32 down = ((below[0] - above[0]) + (below[2] - above[2])) + 2 * (below[1] - above[1]);
    return gi_magnitude(across, down) + 0 * here[1];
}

#endif

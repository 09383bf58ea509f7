/* The gradient of one 3x3 window, for single numbers and for vectors: see lanes.h. Saved results
 * depend on the order of operations. */
#ifndef GI_KERNELS_CONVOLVE_SOBEL_H
#define GI_KERNELS_CONVOLVE_SOBEL_H

#include <math.h>

#include "kernels/pointwise/lanes.h"

#ifdef GI_ON_VECTORS
#define gi_real_root gi_vsqrt
#else
#define gi_real_root sqrtf
#endif

/* Powers of two, which change no digit, keep the squares within float32's range. */
GI_LANEWISE gi_real gi_magnitude(gi_real x, gi_real y)
{
    gi_real rough = x * x + y * y;
    gi_real scale = gi_real_pick(rough > 0x1p100f, gi_real_of(0x1p-70f), gi_real_of(1));
    gi_real back = gi_real_pick(rough > 0x1p100f, gi_real_of(0x1p70f), gi_real_of(1));
    scale = gi_real_pick(rough < 0x1p-100f, gi_real_of(0x1p100f), scale);
    back = gi_real_pick(rough < 0x1p-100f, gi_real_of(0x1p-100f), back);
    x *= scale;
    y *= scale;
    return gi_real_root(x * x + y * y) * back;
}

/* Differences come first, so that a large offset costs no digits. The centre has no weight, but a
 * hole there stays a hole. */
GI_LANEWISE gi_real gi_sobel(const gi_real *above, const gi_real *here, const gi_real *below)
{
    gi_real across = ((above[2] - above[0]) + (below[2] - below[0])) + 2 * (here[2] - here[0]);
    gi_real down = ((below[0] - above[0]) + (below[2] - above[2])) + 2 * (below[1] - above[1]);
    return gi_magnitude(across, down) + 0 * here[1];
}

#endif

/* The boxcar: the sum or mean of a window.
 *
 * Its order of additions is fixed, for every size and in every release. Each column of the window
 * is summed first, and then the column sums, both like this: split the n values, from the first on,
 * into blocks whose lengths are the set bits of n, shortest first (13 is 1, 4, 8). A block's sum is
 * that of its first half plus that of its second. The blocks' sums are added in order. So the sums
 * of 2, 4, 8... neighbours, each made from two of the last, serve all the windows of a row.
 *
 * A pixel that is left out (outside under `shrink`, NaN under `omit` and `fill`) counts as -0,
 * which changes no sum. The mean is one float32 division by the number of pixels used. No pixel
 * used gives NaN, and so does a window whose own pixel is NaN under `omit`. */
#ifndef GI_KERNELS_BOXCAR_BOXCAR_H
#define GI_KERNELS_BOXCAR_BOXCAR_H

#include "kernels/window/window.h"

GI_BEGIN_C

enum { GI_BOXCAR_MAX_SIZE = 1023 };

struct gi_boxcar_args {
    struct gi_window window;
    bool normalize;
};

extern const struct gi_kernel gi_boxcar_kernel;
GI_DECLARE_PATHS(gi_boxcar);

/* The scratch memory of the CUDA path; see struct gi_kernel. */
struct gi_size gi_boxcar_device_temp(const struct gi_boxcar_args *, struct gi_size in,
                                     int out_rows);

GI_END_C

#endif

/* The minimum and the maximum of a window. Their args are a struct gi_window.
 *
 * -0 is less than +0, so the order of comparisons cannot matter. A NaN that is not left out gives
 * NaN. So does a window with no pixel used, and one whose own pixel is NaN under `omit`. */
#ifndef GI_KERNELS_EXTREMES_EXTREMES_H
#define GI_KERNELS_EXTREMES_EXTREMES_H

#include "kernels/window/window.h"

GI_BEGIN_C

enum { GI_EXTREMES_MAX_SIZE = 1023 };

extern const struct gi_kernel gi_minimum_kernel, gi_maximum_kernel;
GI_DECLARE_PATHS(gi_minimum);
GI_DECLARE_PATHS(gi_maximum);

/* The working space of the CUDA path; see struct gi_kernel. */
struct gi_size gi_extremes_device_temp(const struct gi_window *, struct gi_size in, int out_rows);

GI_END_C

#endif

/* Convolution with a table of weights, and the Sobel gradient. Both work in float32, and leave no
 * pixel out. The gradient's args are a 3x3 window.
 *
 * A convolution's order is fixed for good. The table, its second input, is as large as the window,
 * and lies on it turned by half a turn. Each row of the window is summed from 0 and from the left,
 * as weight times pixel, skipping weights that are zero. The rows' sums are added from 0 and from
 * the top. sobel.h has the gradient's order. */
#ifndef GI_KERNELS_CONVOLVE_CONVOLVE_H
#define GI_KERNELS_CONVOLVE_CONVOLVE_H

#include "kernels/window/window.h"

GI_BEGIN_C

struct gi_convolve_args {
    struct gi_window window; /* its anchor is GI_ANCHOR_TURNED */
    bool keeps_units;
};

extern const struct gi_kernel gi_convolve_kernel, gi_gradient_kernel;
GI_DECLARE_PATHS(gi_convolve);
GI_DECLARE_PATHS(gi_gradient);

/* Members of struct gi_kernel and struct gi_op that the two share. */
struct gi_size gi_convolve_temp(const void *args, struct gi_size in, int out_rows, bool on_device);
struct gi_problem gi_convolve_check_window(const void *args);

/* For the references: the pixel at any position that a window covers. */
float gi_convolve_pixel(const struct gi_call *call, int x, int y);

GI_END_C

#endif

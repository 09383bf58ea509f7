/* Convolution and the Sobel gradient, both in float32 and with no pixel left out. The gradient's
 * args are a 3x3 window, and sobel.h specifies its order of operations.
 *
 * A convolution's order of operations is fixed. Its second input is the weights, as large as the
 * window and flipped on both axes. Each row of the window is summed left to right from 0, as weight
 * times pixel, skipping zero weights. The row sums are added top to bottom from 0. */
#ifndef GI_KERNELS_CONVOLVE_CONVOLVE_H
#define GI_KERNELS_CONVOLVE_CONVOLVE_H

#include "kernels/window/window.h"

GI_BEGIN_C

struct gi_convolve_args {
    struct gi_window window; /* its anchor is GI_ANCHOR_FLIPPED */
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

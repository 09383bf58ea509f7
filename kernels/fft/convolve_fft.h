/* `convolve` with method = fft. Its second input is the weights. */
#ifndef GI_KERNELS_FFT_CONVOLVE_FFT_H
#define GI_KERNELS_FFT_CONVOLVE_FFT_H

#include "kernels/frame_op.h"
#include "kernels/window/window.h"

GI_BEGIN_C

struct gi_convolve_fft_args {
    int border; /* enum gi_border */
    float fill;
    bool keeps_units;
};

/* The result has the frame's size, so the border is any but
 * GI_BORDER_SHRINK and GI_BORDER_VALID. */
extern const struct gi_frame_op gi_convolve_fft_op;

/* Adds the nodes for a window of any border but GI_BORDER_SHRINK, `repeat` times. */
gi_value gi_convolve_fft_lower(const struct gi_window *, bool keeps_units, gi_value in,
                               gi_value weights, struct gi_builder *);

GI_END_C

#endif

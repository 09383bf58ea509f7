/* `convolve` with method = fft. Its second input is the weights. */
#ifndef GI_KERNELS_FFT_CONVOLVE_FFT_H
#define GI_KERNELS_FFT_CONVOLVE_FFT_H

#include "kernels/frame_op.h"

GI_BEGIN_C

/* Its args are a struct gi_convolve_args. The result has the frame's size, so the border is any but
 * GI_BORDER_SHRINK and GI_BORDER_VALID. */
extern const struct gi_frame_op gi_convolve_fft_op;

GI_END_C

#endif

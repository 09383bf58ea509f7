/* Richardson-Lucy deconvolution of frames and volumes, by the FFT of kernels/fft/convolver.h.
 *
 * The estimate lives in the result, so beside its input and result a run holds one more volume.
 * samples.h has the arithmetic of a round. A NaN or +Inf is a hole: a sample that was not measured.
 * Its ratio is 1, its estimate starts as the PSF-weighted mean of the samples around it, and at the
 * end the result gets the hole back. */
#ifndef GI_KERNELS_DECONVOLVE_DECONVOLVE_H
#define GI_KERNELS_DECONVOLVE_DECONVOLVE_H

#include "kernels/fft/samples.h"
#include "kernels/frame_op.h"

GI_BEGIN_C

struct gi_deconvolve_args {
    double sigma[3]; /* across, down and deep; used if there is no second input, the PSF */
    int iterations;
    int border; /* enum gi_border, up to GI_BORDER_CONSTANT, which is 0 */
};

/* For each frame by itself, and for each group as a volume. */
extern const struct gi_frame_op gi_deconvolve_frame_op, gi_deconvolve_volume_op;

/* Sets `out` to max(in[0], 0). With `only_holes`, it leaves `out` as it is where that is finite. */
struct gi_measured_args {
    bool only_holes;
};

extern const struct gi_kernel gi_measured_kernel;
GI_DECLARE_PATHS(gi_measured);

GI_LANEWISE gi_f32 gi_measured_sample(bool only_holes, gi_f32 sample, gi_f32 out)
{
    sample = gi_fft_at_least(sample, 0);
    return only_holes ? gi_f32_pick(GI_IS_FINITE(sample), out, sample) : sample;
}

GI_END_C

#endif

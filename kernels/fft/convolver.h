/* Convolution of a frame or volume by FFT, tile by tile (overlap-save).
 *
 * Small tiles stay in a CPU's cache, keep the working memory small, and confine the rounding error
 * of a huge sample. Their size decides the bits, so it depends on the two shapes alone. A tile of a
 * volume goes through all its slices. */
#ifndef GI_KERNELS_FFT_CONVOLVER_H
#define GI_KERNELS_FFT_CONVOLVER_H

#include "kernels/fft/fft.h"
#include "kernels/fft/launches.h"
#include "kernels/fft/peak.h"

GI_BEGIN_C

struct gi_convolver {
    struct gi_fft fft;
    struct gi_extent kernel;
    struct gi_size step;
    int tiles, tiles_at_once;
    struct gi_volume spectrum, filter;
    float *weights;           /* on the host, slice after slice, for the caller to fill */
    struct gi_plane uploaded; /* the same on the device */
    struct gi_plane peaks;
    struct gi_peak *downloaded_peaks;
};

struct gi_convolver gi_convolver_prepare(struct gi_scratch *, struct gi_extent image,
                                         struct gi_extent kernel);

/* Queues the download of a channel of the kernel's slices into `weights`. */
void gi_convolver_download(struct gi_frame_call *, const struct gi_convolver *,
                           const struct gi_image *slices, int channel);
/* Waits for the queue. Samples under `least` count as that. False if the call must return. */
bool gi_convolver_peak(struct gi_frame_call *, const struct gi_convolver *, struct gi_volume image,
                       float least, struct gi_peak *peak);
/* Makes `weights` times `scale` the kernel. They must stay as they are until the next wait. */
void gi_convolver_set_kernel(struct gi_frame_call *, const struct gi_convolver *, float scale);
/* Convolves or correlates, with the kernel centred as in scipy.ndimage. This fills in the source's
 * lead, the target's skip, and the ending's `scale`. */
void gi_convolver_run(struct gi_frame_call *, const struct gi_convolver *, enum gi_fft_direction,
                      struct gi_fft_source, struct gi_fft_target);

/* The power of two that brings a magnitude to between 1 and 2, as far as a normal float32 can. No
 * sum of samples so scaled overflows. */
float gi_unit_scale(float magnitude);

GI_END_C

#endif

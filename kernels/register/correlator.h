/* Correlates the detail of two frames: what is left of them without hot pixels and the smooth
 * background, which stay with the sensor.
 *
 * A search over every shift, on binned copies of large frames, finds the peak to a fraction of a
 * pixel. To refine it, the overlap is cut into tiles, whose cross-spectra add up to one small
 * spectrum. Index 0 is the reference, and 1 the frame. The call's `work` is a gi_correlator. */
#ifndef GI_KERNELS_REGISTER_CORRELATOR_H
#define GI_KERNELS_REGISTER_CORRELATOR_H

#include "kernels/fft/fft.h"
#include "kernels/register/peak.h"
#include "kernels/register/planes.h"
#include "kernels/register/spectrum.h"

enum { GI_LEAST_CORRELATED_SIDE = 16 };

/* A `clip` limits the detail to so many times its median magnitude. */
#define GI_OUTLIER_CLIP 12.0
#define GI_NO_CLIP 1e9 /* but squares still fit float32 */

/* Turns tiles of two frames into their cross-spectrum. */
struct gi_comparer {
    struct gi_fft fft;
    struct gi_size tile, grid; /* the largest tile, and how many there are */
    struct gi_plane tiles, sums;
    struct gi_volume spectra[2];
    struct gi_cross_spectrum cross;
};

struct gi_magnitudes {
    float median;
    bool has_outliers; /* much of the energy lies beyond GI_OUTLIER_CLIP */
};

struct gi_correlator {
    struct gi_plane clean, blocks, background;
    struct gi_blur blur;
    int binning;
    struct gi_plane detail[2], binned[2];
    struct gi_magnitudes magnitudes[2]; /* of the binned detail */
    struct gi_comparer search, refining;
    void *fetched;
    float *whitened;
};

void gi_correlator_prepare(struct gi_scratch *, struct gi_size, struct gi_correlator *);

/* Extracts the detail. False if either frame has none. */
bool gi_correlator_begin(struct gi_frame_call *, const struct gi_image *reference,
                         const struct gi_image *frame);

struct gi_peak gi_correlator_search(struct gi_frame_call *, double clip, double max_shift);

struct gi_refined {
    bool is_found; /* a peak, near the start */
    struct gi_point shift;
    double roundness; /* see gi_cross_spectrum_climb */
    struct gi_agreement agreement;
};

struct gi_refined gi_correlator_refine(struct gi_frame_call *, double clip, struct gi_point start);

#endif

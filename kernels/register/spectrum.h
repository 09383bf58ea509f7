/* What the host works out from the cross-spectrum of two frames, in float64. Frequencies are
 * weighted by rings, according to how much of each ring's power is signal. */
#ifndef GI_KERNELS_REGISTER_SPECTRUM_H
#define GI_KERNELS_REGISTER_SPECTRUM_H

#include "kernels/frame_op.h"

/* A ring is 1/64 cycle a pixel wide. The corners, beyond half a cycle, make one more. */
enum { GI_RINGS = 32, GI_CORNERS = GI_RINGS };

struct gi_cross_spectrum {
    struct gi_size size; /* of the transform */
    float *sums;         /* the rows that gi_cross_spectrum_kernel gives */
    size_t row_floats;
    unsigned char *rings; /* of each frequency */
    double *phases;       /* working space for a row */
    /* The sigma of the background that was subtracted, and that of the weights' Gaussian. */
    double background_pixels, bandwidth_cycles;

    double counts[GI_RINGS + 1];
    double powers[GI_RINGS + 1]; /* the geometric mean of the two frames' mean powers */
};

/* `size` is the transform's. The caller sets the two sigmas. */
struct gi_cross_spectrum gi_cross_spectrum_prepare(struct gi_scratch *, struct gi_size size);
/* Call it in each `run`, before the others. */
void gi_cross_spectrum_begin(struct gi_cross_spectrum *);
/* Call it whenever the sums have changed. */
void gi_cross_spectrum_survey(struct gi_cross_spectrum *);

/* Writes a spectrum, with its rows side by side, whose inverse transform peaks at the shift. */
void gi_cross_spectrum_whiten(const struct gi_cross_spectrum *, float *whitened);

/* Moves a shift that is within about a pixel to the top of the correlation, under the weights of
 * least variance. Returns the roundness of the peak: 1 if it curves alike in all directions, near 0
 * for a ridge, and 0 if there is none. */
double gi_cross_spectrum_climb(const struct gi_cross_spectrum *, struct gi_point *shift);

/* The power that the frames have in common at a shift, as a fraction. */
struct gi_agreement {
    double of_signal; /* of the power above white noise */
    double of_all;
    double score; /* in the deviations that chance would give */
};

/* `pixels` is how many independent ones the sums come from. */
struct gi_agreement gi_cross_spectrum_agreement(const struct gi_cross_spectrum *,
                                                struct gi_point shift, double pixels);

#endif

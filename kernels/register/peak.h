/* Finds the highest peak in a map of correlations, and the figures by which to judge it. */
#ifndef GI_KERNELS_REGISTER_PEAK_H
#define GI_KERNELS_REGISTER_PEAK_H

#include "kernels/frame_op.h"

struct gi_peak {
    struct gi_point shift; /* in the frame's pixels */
    /* In deviations of the map. All are 0 if the map is flat. */
    double score;
    double best_anywhere; /* also beyond `max_shift` */
    double noise;         /* the highest that noise alone is likely to reach */
    double rival;         /* of the best other shift within `max_shift` */
    double ridge;         /* the highest just beyond the peak's own width, as stripes give */
};

/* The map is cyclic, with no shift at (0, 0). Each of its pixels is `binning` of the frame's. */
struct gi_peak gi_find_peak(const struct gi_plane *map, int binning, double max_shift);

#endif

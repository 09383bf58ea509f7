/* Registration by stars: a list of each frame's stars, and the match of two lists. */
#ifndef GI_KERNELS_REGISTER_STARS_H
#define GI_KERNELS_REGISTER_STARS_H

#include "kernels/register/motion.h"

/* Far more than a match uses, so that some are left if hot pixels must be set aside. */
enum { GI_MAX_STARS = 2048 };

/* A row of gi_find_stars's records, which run from the brightest down. */
struct gi_star {
    double x, y;     /* from the frame's centre */
    double variance; /* of each of those */
};

/* The upper median of at least one number. It sorts them. */
double gi_median_of(double *values, size_t count);

extern const struct gi_frame_op gi_find_stars;

#endif

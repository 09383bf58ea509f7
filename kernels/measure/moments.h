/* The count, sum, squares and extremes of each row, as a float64 plane GI_MOMENTS wide. The host
 * then merges the rows from the top down, so bands and devices make no difference.
 *
 * Within a row, partial sum j takes the pixels j, j + GI_PARTIALS... in turn. Then the upper half
 * of the partial sums is added onto the lower, and so on. A pixel that is left out counts as 0. */
#ifndef GI_KERNELS_MEASURE_MOMENTS_H
#define GI_KERNELS_MEASURE_MOMENTS_H

#include "kernels/kernel.h"
#include "kernels/ranks.h"

GI_BEGIN_C

enum { GI_PARTIALS = 128, GI_MOMENTS = 5 };

/* Of no samples, the extremes are NaN. */
struct gi_moments {
    double count, sum;
    double squares; /* of the distances from the mean */
    double min, max;
};

/* NaN is always left out. */
struct gi_moments_args {
    bool finite_only;
};

extern const struct gi_kernel gi_moments_kernel;
GI_DECLARE_PATHS(gi_moments);

/* `total` starts zeroed. */
void gi_moments_merge(struct gi_moments *total, const struct gi_moments *row);

GI_SHARED bool gi_moments_use(struct gi_moments_args args, float value)
{
    return args.finite_only ? fabsf(value) < INFINITY : value == value;
}

/* Overwrites them. */
static inline double gi_sum_partials(double *partials, int count)
{
    for (int half = count / 2; half > 0; half /= 2)
        for (int i = 0; i < half; i++)
            partials[i] += partials[i + half];
    return partials[0];
}

GI_END_C

#endif

/* Ordering floats: integer sort keys, sorting networks and percentiles. */
#ifndef GI_KERNELS_RANKS_H
#define GI_KERNELS_RANKS_H

#include <math.h>

#include "kernels/common.h"

/* The largest key. No number has it, so it marks samples that are left out. */
#define GI_LAST_KEY INT32_MAX

/* Integers that sort as their floats do, with -0 before +0. */
GI_SHARED int32_t gi_signed_key(float value)
{
    int32_t bits = (int32_t)gi_float_bits(value);
    return bits ^ (bits >> 31 & INT32_MAX);
}

GI_SHARED float gi_from_signed_key(int32_t key)
{
    return gi_float_from_bits((uint32_t)(key ^ (key >> 31 & INT32_MAX)));
}

/* Batcher's odd-even merge sort has a stage for each `run` of 1, 2, 4... and each `gap` from `run`
 * down to 1. Whether that stage compares place `low` with `low + gap`, if there is such a place. */
GI_SHARED bool gi_network_compares(int run, int gap, int low)
{
    return ((low & gap) == 0) == (gap == run) && (low ^ (low + gap)) < 2 * run;
}

/* Where the percentile lies among `count` sorted samples, as NumPy's linear method has it. */
GI_SHARED double gi_percentile_rank(double percent, uint64_t count)
{
    return percent / 100 * (double)(count - 1);
}

/* Interpolates between the samples at floor(rank) and ceil(rank). */
GI_SHARED double gi_between(double below, double above, double rank)
{
    if (fabs(below) == INFINITY || fabs(above) == INFINITY)
        return below + above;
    return below + (above - below) * (rank - floor(rank));
}

#endif

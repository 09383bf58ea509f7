/* Exact percentiles of samples that may not fit in memory, by radix selection.
 *
 * Each round goes over all the samples and counts the next digit of those whose earlier digits
 * match a wanted sample's. The kernel writes no plane: `out` only says which rows to count. */
#ifndef GI_KERNELS_MEASURE_SELECT_H
#define GI_KERNELS_MEASURE_SELECT_H

#include "kernels/kernel.h"
#include "kernels/ranks.h"

GI_BEGIN_C

enum {
    GI_SELECT_PERCENTILES = 2,
    GI_SELECT_TARGETS = 2 * GI_SELECT_PERCENTILES, /* each lies between two samples */
    GI_SELECT_ROUNDS = 3,
    GI_DIGIT_BITS = 11,
    GI_DIGITS = 1 << GI_DIGIT_BITS,
    GI_SELECT_COUNTS = GI_SELECT_TARGETS * GI_DIGITS, /* the call's `counts` */
};

/* The kernel's args. To start, zero it and set the first two members. */
struct gi_selection {
    double percentiles[GI_SELECT_PERCENTILES];
    bool finite_only; /* NaN is always left out */

    int round;
    uint32_t prefixes[GI_SELECT_TARGETS]; /* each target's key, as far as it is known */
    uint64_t ranks[GI_SELECT_TARGETS];    /* among the samples with that prefix */
    uint64_t sample_count;
};

extern const struct gi_kernel gi_count_digits_kernel;
GI_DECLARE_PATHS(gi_count_digits);

/* Takes in a round's counts. */
void gi_selection_advance(struct gi_selection *selection, const uint64_t *counts);
/* After the last round: interpolated linearly, as NumPy does. NaN if there were no samples. */
double gi_selection_result(const struct gi_selection *selection, int percentile);

/* Unsigned keys that sort as their floats do, with -0 before +0. */
GI_SHARED uint32_t gi_sort_key(float value)
{
    return (uint32_t)gi_signed_key(value) ^ 0x80000000u;
}

GI_SHARED float gi_from_sort_key(uint32_t key)
{
    return gi_from_signed_key((int32_t)(key ^ 0x80000000u));
}

/* The key's bits that the rounds so far have settled. */
GI_SHARED uint32_t gi_settled_bits(int round)
{
    return ~(0xffffffffu >> (round * GI_DIGIT_BITS));
}

GI_SHARED int gi_digit_shift(int round)
{
    return GI_MAX(32 - (round + 1) * GI_DIGIT_BITS, 0);
}

/* The index of the value's counter, or -1. Targets with equal prefixes use the first one's
 * counters. In the first round all the prefixes are equal, and a path may use the counters of any
 * target. */
GI_SHARED int gi_digit_place(const struct gi_selection *selection, float value)
{
    if (selection->finite_only ? !(fabsf(value) < INFINITY) : value != value)
        return -1;
    uint32_t key = gi_sort_key(value), settled = gi_settled_bits(selection->round);
    for (int target = 0; target < GI_SELECT_TARGETS; target++)
        if ((key & settled) == selection->prefixes[target])
            return target * GI_DIGITS + (int)((key & ~settled) >> gi_digit_shift(selection->round));
    return -1;
}

GI_END_C

#endif

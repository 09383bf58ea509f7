/* Summarizes how two runs of float32 samples differ, for `compare`. It is the vector form of
 * core/compare/tally.c, less the search for where the largest errors lie. */
#ifndef GI_KERNELS_MEASURE_DIFFERENCE_H
#define GI_KERNELS_MEASURE_DIFFERENCE_H

#include "kernels/kernel.h"

/* The squares go to this many partial sums at every vector level, so the total has the same bits.
 */
enum { GI_DIFFERENCE_PARTIALS = 16 };

struct gi_difference_limits {
    double atol, rtol, ulp;                                /* the tolerance */
    double largest_error, largest_relative, largest_steps; /* so far */
};

/* Of the pairs of finite samples. */
struct gi_difference {
    int finite_pairs, unequal, bad;
    double squared_errors;
    float reference_min, reference_max; /* Inf and -Inf if there are none */
};

/* `count` is a multiple of GI_DIFFERENCE_PARTIALS. Returns false, with `summary` undefined, if some
 * error is a new largest one, or a NaN or an Inf has no match. */
typedef bool gi_difference_fn(const float *result, const float *reference, int count,
                              const struct gi_difference_limits *limits,
                              struct gi_difference *summary);

gi_difference_fn gi_difference_base, gi_difference_avx2, gi_difference_avx512;

static inline gi_difference_fn *gi_difference_at(enum gi_simd_level level)
{
#ifdef __x86_64__
    if (level >= GI_SIMD_AVX2)
        return level == GI_SIMD_AVX2 ? gi_difference_avx2 : gi_difference_avx512;
#endif
    (void)level;
    return gi_difference_base;
}

#endif

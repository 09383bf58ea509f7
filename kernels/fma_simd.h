/* The fused multiply-add on vectors, with the same bits where the processor has none. */
#ifndef GI_KERNELS_FMA_SIMD_H
#define GI_KERNELS_FMA_SIMD_H

#include "kernels/simd.h"

#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
#define GI_HAS_FMA 1
#else
#define GI_HAS_FMA 0
#endif

#if !GI_HAS_FMA && defined(__SSE2__)

/* product + addend, moved to the neighbour with an odd last bit if it is inexact. Rounding that to
 * float32 gives what rounding the exact sum would. */
static inline gi_vdouble gi_vsum_to_odd(gi_vdouble product, gi_vdouble addend)
{
    gi_vdouble sum = product + addend, taken = sum - product;
    gi_vdouble lost = (product - (sum - taken)) + (addend - taken); /* NaN beside an Inf */
    gi_vdouble beyond = lost * sum; /* float32's range is too small for this to vanish */
    gi_vlong is_over = beyond < 0;
    gi_vlong is_under = beyond > 0;
    return (gi_vdouble)(((gi_vlong)sum + is_over) | ((is_over | is_under) & 1));
}

/* The product is exact in float64. Rounding the sum twice can go wrong only where it has come to
 * lie halfway between two floats, and then its last 28 bits are 0. */
GI_INLINE gi_vfloat gi_vfma_in_float64(gi_vfloat a, gi_vfloat b, gi_vfloat c)
{
    gi_vdouble products[2], sums[2];
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
        products[half] = gi_vwiden_half(a, half) * gi_vwiden_half(b, half);
        sums[half] = products[half] + gi_vwiden_half(c, half);
    }
    gi_vint ends =
        (gi_vint)_mm_shuffle_ps((__m128)sums[0], (__m128)sums[1], _MM_SHUFFLE(2, 0, 2, 0));
    if (__builtin_expect(_mm_movemask_ps((__m128)((ends & 0xfffffff) == 0)), 0)) {
        sums[0] = gi_vsum_to_odd(products[0], gi_vwiden_half(c, 0));
        sums[1] = gi_vsum_to_odd(products[1], gi_vwiden_half(c, 1));
    }
    return _mm_movelh_ps(_mm_cvtpd_ps(sums[0]), _mm_cvtpd_ps(sums[1]));
}
#endif

/* a * b + c, rounded once. */
GI_INLINE gi_vfloat gi_vfma(gi_vfloat a, gi_vfloat b, gi_vfloat c)
{
#if defined(__AVX512F__)
    return _mm512_fmadd_ps(a, b, c);
#elif defined(__AVX2__)
    return _mm256_fmadd_ps(a, b, c);
#elif !GI_HAS_FMA && defined(__SSE2__) /* the C library's would take far longer */
    return gi_vfma_in_float64(a, b, c);
#else
    for (int i = 0; i < GI_LANES; i++)
        c[i] = __builtin_fmaf(a[i], b[i], c[i]);
    return c;
#endif
}

#endif

/* The lesser and the greater of two gi_f32, which are `b` if either is NaN, as on x86. */
#ifndef GI_KERNELS_REGISTER_LESSER_H
#define GI_KERNELS_REGISTER_LESSER_H

#include "kernels/pointwise/lanes.h"

#ifdef GI_ON_VECTORS
#define GI_UNROLL_ON_VECTORS _Pragma("GCC unroll 9")
#else
#define GI_UNROLL_ON_VECTORS
#endif

GI_LANEWISE gi_f32 gi_f32_lesser(gi_f32 a, gi_f32 b)
{
#ifdef GI_ON_VECTORS
    return gi_vlesser_or_second(a, b);
#else
    return a < b ? a : b;
#endif
}

GI_LANEWISE gi_f32 gi_f32_greater(gi_f32 a, gi_f32 b)
{
#if defined(GI_ON_VECTORS) && defined(__AVX512F__)
    return _mm512_max_ps(a, b);
#elif defined(GI_ON_VECTORS) && defined(__AVX2__)
    return _mm256_max_ps(a, b);
#else
    return gi_f32_pick(a > b, a, b);
#endif
}

#endif

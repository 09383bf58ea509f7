/* The types that elementary.h computes in: single numbers, or vectors in a *_simd.c file that
 * defines GI_ON_VECTORS first. A `real` is float32 and a `wide` float64. A mask is what a
 * comparison gives; masks are joined with & and |. */
#ifndef GI_KERNELS_POINTWISE_LANES_H
#define GI_KERNELS_POINTWISE_LANES_H

#include "kernels/common.h"

#ifdef GI_ON_VECTORS

#include "kernels/simd.h"

#define GI_LANEWISE GI_INLINE

typedef gi_vfloat gi_real;
typedef uint32_t gi_real_bits __attribute__((vector_size(sizeof(gi_real))));
typedef gi_vdouble gi_vf64;
typedef uint64_t gi_vf64_bits __attribute__((vector_size(sizeof(gi_vf64))));
typedef gi_vlong gi_vf64_mask;

#define gi_real_pick gi_vselect
#define gi_vf64_pick gi_vselect_f64

GI_LANEWISE bool gi_vf64_any(gi_vf64_mask mask)
{
    int64_t any = 0;
#pragma GCC unroll 8
    for (int i = 0; i < GI_F64_LANES; i++)
        any |= mask[i];
    return any;
}

#else

#define GI_LANEWISE GI_SHARED

typedef float gi_real;
typedef uint32_t gi_real_bits;
typedef double gi_vf64;
typedef uint64_t gi_vf64_bits;
typedef int gi_vf64_mask;

#define gi_real_pick(mask, yes, no) ((mask) ? (yes) : (no))
#define gi_vf64_pick gi_real_pick
#define gi_vf64_any(mask) (mask)

#endif

#define GI_DEFINE_BIT_CAST(name, to, from)      \
    GI_LANEWISE to name(from value)             \
    {                                           \
        to result;                              \
        memcpy(&result, &value, sizeof result); \
        return result;                          \
    }

GI_DEFINE_BIT_CAST(gi_bits_of_real, gi_real_bits, gi_real)
GI_DEFINE_BIT_CAST(gi_real_of_bits, gi_real, gi_real_bits)
GI_DEFINE_BIT_CAST(gi_bits_of_vf64, gi_vf64_bits, gi_vf64)
GI_DEFINE_BIT_CAST(gi_vf64_of_bits, gi_vf64, gi_vf64_bits)

/* The number in every lane. */
GI_LANEWISE gi_real gi_real_of(float value)
{
    gi_real zero = { 0 };
    return value - zero;
}

GI_LANEWISE gi_vf64 gi_vf64_of(double value)
{
    gi_vf64 zero = { 0 };
    return value - zero;
}

#endif

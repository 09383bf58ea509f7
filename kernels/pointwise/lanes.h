/* The types that elementary.h computes in: scalars, or vectors in a *_simd.c file that defines
 * GI_ON_VECTORS first. A mask is the result of a comparison; combine masks with & and |. */
#ifndef GI_KERNELS_POINTWISE_LANES_H
#define GI_KERNELS_POINTWISE_LANES_H

#include "kernels/common.h"

#ifdef GI_ON_VECTORS

#include "kernels/simd.h"

#define GI_LANEWISE GI_INLINE

typedef gi_vfloat gi_f32;
typedef uint32_t gi_f32_bits __attribute__((vector_size(sizeof(gi_f32))));
typedef gi_vdouble gi_f64;
typedef uint64_t gi_f64_bits __attribute__((vector_size(sizeof(gi_f64))));
typedef gi_vlong gi_f64_mask;

#define gi_f32_pick gi_vselect
#define gi_f64_pick gi_vselect_f64

#define gi_f64_any(mask) gi_vany((gi_vint)(mask))

/* The compiler makes one instruction of this. */
GI_INLINE gi_f64 gi_f64_sqrt(gi_f64 value)
{
    double lanes[GI_F64_LANES];
    gi_vstore_f64(lanes, value);
    for (int i = 0; i < GI_F64_LANES; i++)
        lanes[i] = __builtin_sqrt(lanes[i]);
    return gi_vload_f64(lanes);
}

#else

#define GI_LANEWISE GI_SHARED

typedef float gi_f32;
typedef uint32_t gi_f32_bits;
typedef double gi_f64;
typedef uint64_t gi_f64_bits;
typedef int gi_f64_mask;

#define gi_f32_pick(mask, yes, no) ((mask) ? (yes) : (no))
#define gi_f64_pick gi_f32_pick
#define gi_f64_any(mask) (mask)
#define gi_f64_sqrt sqrt

#endif

#define GI_DEFINE_BIT_CAST(name, to, from)      \
    GI_LANEWISE to name(from value)             \
    {                                           \
        to result;                              \
        memcpy(&result, &value, sizeof result); \
        return result;                          \
    }

GI_DEFINE_BIT_CAST(gi_bits_of_f32, gi_f32_bits, gi_f32)
GI_DEFINE_BIT_CAST(gi_f32_of_bits, gi_f32, gi_f32_bits)
GI_DEFINE_BIT_CAST(gi_bits_of_f64, gi_f64_bits, gi_f64)
GI_DEFINE_BIT_CAST(gi_f64_of_bits, gi_f64, gi_f64_bits)

/* The number in every lane. */
GI_LANEWISE gi_f32 gi_f32_of(float value)
{
    gi_f32 zero = { 0 };
    return value - zero;
}

GI_LANEWISE gi_f64 gi_f64_of(double value)
{
    gi_f64 zero = { 0 };
    return value - zero;
}

#endif

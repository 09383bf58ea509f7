/* Vector types for *_simd.c files, each of which is compiled once for every level. */
#ifndef GI_KERNELS_SIMD_H
#define GI_KERNELS_SIMD_H

#include "kernels/common.h"

#ifndef GI_SIMD_SUFFIX
#define GI_SIMD_SUFFIX base
#endif
#define GI_SIMD_PASTE(name, suffix) name##_##suffix
#define GI_SIMD_EXPAND(name, suffix) GI_SIMD_PASTE(name, suffix)
#define GI_SIMD_NAME(name) GI_SIMD_EXPAND(name, GI_SIMD_SUFFIX)

#if defined(__AVX512F__)
#define GI_LANES 16
#elif defined(__AVX2__)
#define GI_LANES 8
#else
#define GI_LANES 4
#endif

#define GI_INLINE static inline __attribute__((always_inline))

typedef float gi_vfloat __attribute__((vector_size(GI_LANES * 4)));
typedef int32_t gi_vint __attribute__((vector_size(GI_LANES * 4)));

/* A vector of doubles holds half as many lanes. */
#define GI_WIDE_LANES (GI_LANES / 2)
typedef double gi_vdouble __attribute__((vector_size(GI_LANES * 4)));
typedef int64_t gi_vlong __attribute__((vector_size(GI_LANES * 4)));
typedef float gi_vhalf_float __attribute__((vector_size(GI_LANES * 2)));

GI_INLINE gi_vdouble gi_vload_wide(const double *from)
{
    gi_vdouble value;
    memcpy(&value, from, sizeof value);
    return value;
}

GI_INLINE gi_vdouble gi_vload_widened(const float *from)
{
    gi_vhalf_float value;
    memcpy(&value, from, sizeof value);
    return __builtin_convertvector(value, gi_vdouble);
}

GI_INLINE void gi_vstore_wide(double *to, gi_vdouble value)
{
    memcpy(to, &value, sizeof value);
}

GI_INLINE gi_vdouble gi_vselect_wide(gi_vlong mask, gi_vdouble yes, gi_vdouble no)
{
    return (gi_vdouble)((mask & (gi_vlong)yes) | (~mask & (gi_vlong)no));
}

GI_INLINE gi_vfloat gi_vload(const float *from)
{
    gi_vfloat value;
    memcpy(&value, from, sizeof value);
    return value;
}

GI_INLINE void gi_vstore(float *to, gi_vfloat value)
{
    memcpy(to, &value, sizeof value);
}

/* Through integers, since adding to zero would lose the sign of -0. */
GI_INLINE gi_vfloat gi_vsplat(float value)
{
    return (gi_vfloat)((gi_vint){ 0 } + (int32_t)gi_float_bits(value));
}

/* `mask` is a comparison's result. */
GI_INLINE gi_vfloat gi_vselect(gi_vint mask, gi_vfloat yes, gi_vfloat no)
{
    return (gi_vfloat)((mask & (gi_vint)yes) | (~mask & (gi_vint)no));
}

GI_INLINE gi_vint gi_visnan(gi_vfloat value)
{
    return value != value;
}

#endif

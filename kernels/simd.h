/* Vector types for *_simd.c files, each of which is compiled once for every level. */
#ifndef GI_KERNELS_SIMD_H
#define GI_KERNELS_SIMD_H

#include "kernels/common.h"

#ifdef __AVX2__
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#endif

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
#define GI_F64_LANES (GI_LANES / 2)
typedef double gi_vdouble __attribute__((vector_size(GI_LANES * 4)));
typedef int64_t gi_vlong __attribute__((vector_size(GI_LANES * 4)));
typedef float gi_vhalf_float __attribute__((vector_size(GI_LANES * 2)));

GI_INLINE gi_vdouble gi_vload_f64(const double *from)
{
    gi_vdouble value;
    memcpy(&value, from, sizeof value);
    return value;
}

GI_INLINE gi_vdouble gi_vload_widened(const float *from)
{
    gi_vhalf_float value;
    memcpy(&value, from, sizeof value);
#if defined(__AVX512F__) /* gcc 12 would convert each half apart */
    return _mm512_cvtps_pd(value);
#elif defined(__AVX2__)
    return _mm256_cvtps_pd(value);
#else
    return __builtin_convertvector(value, gi_vdouble);
#endif
}

/* The lower (0) or the upper (1) half of the lanes. */
GI_INLINE gi_vdouble gi_vwiden_half(gi_vfloat value, int half)
{
#if defined(__AVX512F__)
    return _mm512_cvtps_pd(half ? _mm512_extractf32x8_ps(value, 1) : _mm512_castps512_ps256(value));
#elif defined(__AVX2__)
    return _mm256_cvtps_pd(half ? _mm256_extractf128_ps(value, 1) : _mm256_castps256_ps128(value));
#elif defined(__SSE2__)
    return _mm_cvtps_pd(half ? _mm_movehl_ps(value, value) : (__m128)value);
#else
    return (gi_vdouble){ value[2 * half], value[2 * half + 1] };
#endif
}

GI_INLINE void gi_vstore_f64(double *to, gi_vdouble value)
{
    memcpy(to, &value, sizeof value);
}

GI_INLINE void gi_vstore_narrowed(float *to, gi_vdouble value)
{
    gi_vhalf_float narrow = __builtin_convertvector(value, gi_vhalf_float);
    memcpy(to, &narrow, sizeof narrow);
}

GI_INLINE gi_vdouble gi_vselect_f64(gi_vlong mask, gi_vdouble yes, gi_vdouble no)
{
    return (gi_vdouble)((mask & (gi_vlong)yes) | (~mask & (gi_vlong)no));
}

GI_INLINE gi_vfloat gi_vload(const float *from)
{
    gi_vfloat value;
    memcpy(&value, from, sizeof value);
    return value;
}

GI_INLINE gi_vfloat gi_vload_uint16(const uint16_t *from)
{
    uint16_t __attribute__((vector_size(GI_LANES * 2))) words;
    memcpy(&words, from, sizeof words);
#if defined(__AVX512F__) /* gcc 12 would convert each half apart */
    gi_vint ints = (gi_vint)_mm512_cvtepu16_epi32((__m256i)words);
#elif defined(__AVX2__)
    gi_vint ints = (gi_vint)_mm256_cvtepu16_epi32((__m128i)words);
#else
    gi_vint ints = __builtin_convertvector(words, gi_vint);
#endif
    return __builtin_convertvector(ints, gi_vfloat);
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

/* `b` if either is NaN. */
GI_INLINE gi_vfloat gi_vlesser_or_second(gi_vfloat a, gi_vfloat b)
{
#if defined(__AVX512F__)
    return _mm512_min_ps(a, b);
#elif defined(__AVX2__)
    return _mm256_min_ps(a, b);
#else
    return gi_vselect(a < b, a, b);
#endif
}

/* The compiler makes one instruction of this. */
GI_INLINE gi_vfloat gi_vsqrt(gi_vfloat value)
{
    float lanes[GI_LANES];
    gi_vstore(lanes, value);
    for (int i = 0; i < GI_LANES; i++)
        lanes[i] = __builtin_sqrtf(lanes[i]);
    return gi_vload(lanes);
}

GI_INLINE gi_vdouble gi_vsqrt_f64(gi_vdouble value)
{
#if defined(__AVX512F__)
    return _mm512_sqrt_pd(value);
#elif defined(__AVX2__)
    return _mm256_sqrt_pd(value);
#else
    return (gi_vdouble){ __builtin_sqrt(value[0]), __builtin_sqrt(value[1]) };
#endif
}

/* 0, 1, 2... */
GI_INLINE gi_vint gi_vlanes(void)
{
    gi_vint lanes = { 0 };
#pragma GCC unroll 16
    for (int i = 0; i < GI_LANES; i++)
        lanes[i] = i;
    return lanes;
}

GI_INLINE bool gi_vany(gi_vint mask)
{
#if defined(__AVX512F__)
    return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask) != 0;
#elif defined(__AVX2__)
    return !_mm256_testz_si256((__m256i)mask, (__m256i)mask);
#else
    int64_t any = 0;
    for (int i = 0; i < GI_F64_LANES; i++)
        any |= ((gi_vlong)mask)[i];
    return any != 0;
#endif
}

/* gi_signed_key of each float's bits. It is its own inverse. */
GI_INLINE gi_vint gi_vsigned_keys(gi_vint bits)
{
    return bits ^ (bits >> 31 & INT32_MAX);
}

#if defined(__AVX512F__)
#define GI_PICK_INTS(which, a, b, picks_a) \
    (gi_vint) _mm512_##which##_epi32((__m512i)(a), (__m512i)(b))
#elif defined(__AVX2__)
#define GI_PICK_INTS(which, a, b, picks_a) \
    (gi_vint) _mm256_##which##_epi32((__m256i)(a), (__m256i)(b))
#else
#define GI_PICK_INTS(which, a, b, picks_a) ((b) ^ (((a) ^ (b)) & (picks_a)))
#endif

GI_INLINE gi_vint gi_vmin_int(gi_vint a, gi_vint b)
{
    return GI_PICK_INTS(min, a, b, a < b);
}

GI_INLINE gi_vint gi_vmax_int(gi_vint a, gi_vint b)
{
    return GI_PICK_INTS(max, a, b, a > b);
}

#endif

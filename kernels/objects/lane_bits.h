/* Vector helpers for this folder, chiefly from a comparison to one bit for each lane. */
#ifndef GI_KERNELS_OBJECTS_LANE_BITS_H
#define GI_KERNELS_OBJECTS_LANE_BITS_H

#include "kernels/simd.h"

GI_INLINE uint32_t gi_lane_bits(gi_vint mask)
{
#if defined(__AVX512F__)
    return _mm512_movepi32_mask((__m512i)mask);
#elif defined(__AVX2__)
    return (uint32_t)_mm256_movemask_ps((__m256)mask);
#elif defined(__SSE__)
    return (uint32_t)__builtin_ia32_movmskps((gi_vfloat)mask);
#else
    gi_vint bits = mask & (gi_vint){ 1, 2, 4, 8 };
    return (uint32_t)(bits[0] | bits[1] | bits[2] | bits[3]);
#endif
}

/* The bits of the first `count` lanes, or of all if there are fewer. */
GI_INLINE uint32_t gi_first_lanes(int count)
{
    return (1u << GI_MIN(count, GI_LANES)) - 1;
}

/* The processor's own prefetching stops at each page, and falls behind in loops that branch. */
GI_INLINE void gi_prefetch_ahead(const float *at)
{
    __builtin_prefetch((const char *)at + 4096);
}

GI_INLINE gi_vint gi_vload_int(const void *from)
{
    gi_vint value;
    memcpy(&value, from, sizeof value);
    return value;
}

GI_INLINE gi_vint gi_vselect_int(gi_vint mask, gi_vint yes, gi_vint no)
{
    return (mask & yes) | (~mask & no);
}

#endif

/* Small types and helpers that host and device code share. */
#ifndef GI_KERNELS_COMMON_H
#define GI_KERNELS_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
#define GI_BEGIN_C extern "C" {
#define GI_END_C }
#else
#define GI_BEGIN_C
#define GI_END_C
#endif

/* One source for host and device keeps their arithmetic the same. */
#ifdef __CUDACC__
#define GI_SHARED static inline __host__ __device__
#else
#define GI_SHARED static inline
#endif

#define GI_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define GI_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GI_MAX(a, b) ((a) > (b) ? (a) : (b))
#define GI_DIV_UP(a, b) (((a) + (b)-1) / (b))
#define GI_ROUND_UP(a, b) (GI_DIV_UP(a, b) * (b))

enum {
    GI_MAX_WIDTH = 500000, /* a row of float4 texels stays within CUDA's texture width */
    GI_MAX_HEIGHT = 10000000,
    GI_MAX_CHANNELS = 4096,
};

#define GI_CANONICAL_NAN_BITS 0x7fc00000u

struct gi_size {
    int width, height;
};

struct gi_shape {
    int width, height, channels;
};

/* The rows first, first + 1, ... first + count - 1. */
struct gi_rows {
    int first, count;
};

/* A range of columns or channels. */
struct gi_span {
    int first, count;
};

GI_SHARED uint32_t gi_float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

GI_SHARED float gi_float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

GI_SHARED float gi_nan(void)
{
    return gi_float_from_bits(GI_CANONICAL_NAN_BITS);
}

#endif

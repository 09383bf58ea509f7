/* Combines a few neighbours in registers, in the order given in boxcar.h. Every count must be a
 * constant. The file that includes this defines gi_combine(). */
#ifndef GI_KERNELS_WINDOW_BLOCKS_SIMD_H
#define GI_KERNELS_WINDOW_BLOCKS_SIMD_H

#include "kernels/window/window_simd.h"

GI_INLINE gi_vfloat gi_combine(gi_vfloat first, gi_vfloat second);

struct gi_taps {
    gi_vfloat at[GI_DOUBLING_MAX_TAPS + 1]; /* a small square's rows may be one more */
};

GI_INLINE struct gi_taps gi_load_taps(const float *const *lines, int count, ptrdiff_t x)
{
    struct gi_taps taps = { 0 };
#pragma GCC unroll 16
    for (int i = 0; i < count; i++)
        taps.at[i] = gi_vload(lines[i] + x);
    return taps;
}

GI_INLINE gi_vfloat gi_block_of_4(const gi_vfloat *values)
{
    return gi_combine(gi_combine(values[0], values[1]), gi_combine(values[2], values[3]));
}

/* `length` is 1, 2, 4 or 8. */
GI_INLINE gi_vfloat gi_block_of(int length, const gi_vfloat *values)
{
    if (length == 8)
        return gi_combine(gi_block_of_4(values), gi_block_of_4(values + 4));
    if (length == 4)
        return gi_block_of_4(values);
    return length == 2 ? gi_combine(values[0], values[1]) : values[0];
}

/* Combines `count` values, after `*earlier` unless that is NULL. */
GI_INLINE gi_vfloat gi_take_blocks(const gi_vfloat *values, int count, const gi_vfloat *earlier)
{
    int shortest = count & -count, others = count - shortest;
    gi_vfloat result = gi_block_of(shortest, values);
    if (earlier)
        result = gi_combine(*earlier, result);
    if (others & 2)
        result = gi_combine(result, gi_block_of(2, values + count % 2));
    if (others & 4)
        result = gi_combine(result, gi_block_of(4, values + count % 4));
    if (others & 8)
        result = gi_combine(result, gi_block_of(8, values + count % 8));
    return result;
}

#endif

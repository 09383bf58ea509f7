/* Medians of small windows by networks of minima and maxima, on a vector of windows side by side
 * or on a CUDA thread's one. Sizes are constants, so the loops unroll, arrays become registers, and
 * the compiler drops the comparisons that no median depends on. */
#ifndef GI_KERNELS_MEDIAN_NETWORK_H
#define GI_KERNELS_MEDIAN_NETWORK_H

#include "kernels/median/median.h"

#ifdef __CUDACC__
typedef int32_t gi_keys;
#define GI_NETWORK static __device__ __forceinline__
#define GI_UNROLLED _Pragma("unroll")
#define GI_LESSER min
#define GI_GREATER max
#define GI_KEYS_AT(address) (*(address))
#else
#include "kernels/simd.h"
typedef gi_vint gi_keys;
#define GI_NETWORK GI_INLINE
#define GI_UNROLLED _Pragma("GCC unroll 64")
#define GI_LESSER gi_vmin_int
#define GI_GREATER gi_vmax_int
#define GI_KEYS_AT(address) ((gi_vint)gi_vload((const float *)(address)))
#endif

/* The least n with 2^n >= count, for counts to 64. */
GI_NETWORK int gi_doublings(int count)
{
    return (count > 1) + (count > 2) + (count > 4) + (count > 8) + (count > 16) + (count > 32);
}

GI_NETWORK gi_keys gi_other_key(gi_keys first, gi_keys second, gi_keys lesser)
{
#ifdef __AVX512F__ /* Intel has one unit for minima and maxima this wide, but two for a ^ b ^ c */
    return (gi_keys)_mm512_ternarylogic_epi32((__m512i)first, (__m512i)second, (__m512i)lesser,
                                              0x96);
#else
    (void)lesser;
    return GI_GREATER(first, second);
#endif
}

/* Batcher's merges of runs of 2^level places, with keys[0] at place `start`. The places before and
 * after the keys count as lowest and highest, so nothing need be compared with them. */
GI_NETWORK void gi_merge_runs(gi_keys *keys, int count, int level, int start)
{
    GI_UNROLLED
    for (int stage = 0; stage <= level; stage++) {
        int gap = 1 << (level - stage);
        GI_UNROLLED
        for (int i = 0; i < count; i++) {
            if (i + gap >= count || !gi_network_compares(1 << level, gap, start + i))
                continue;
            gi_keys lesser = GI_LESSER(keys[i], keys[i + gap]);
            keys[i + gap] = gi_other_key(keys[i], keys[i + gap], lesser);
            keys[i] = lesser;
        }
    }
}

/* Spelt out, as gcc unrolls a loop poorly when its bound is another loop's counter. */
GI_NETWORK void gi_sort_keys(gi_keys *keys, int count)
{
    gi_merge_runs(keys, count, 0, 0);
    gi_merge_runs(keys, count, 1, 0);
    if (count > 4)
        gi_merge_runs(keys, count, 2, 0);
    if (count > 8)
        gi_merge_runs(keys, count, 3, 0);
    if (count > 16)
        gi_merge_runs(keys, count, 4, 0);
    if (count > 32)
        gi_merge_runs(keys, count, 5, 0);
}

GI_NETWORK void gi_copy_keys(gi_keys *to, const gi_keys *from, int count)
{
    GI_UNROLLED
    for (int i = 0; i < count; i++)
        to[i] = from[i];
}

/* Merges `count` sorted keys into the `held` sorted keys, which are no fewer. */
GI_NETWORK void gi_merge_in(gi_keys *keys, int held, const gi_keys *more, int count)
{
    int level = gi_doublings(held);
    gi_copy_keys(keys + held, more, count);
    gi_merge_runs(keys, held + count, level, (1 << level) - held);
}

GI_NETWORK void gi_sorted_row(gi_keys *keys, const int32_t *from, int size)
{
    GI_UNROLLED
    for (int i = 0; i < size; i++)
        keys[i] = GI_KEYS_AT(from + i);
    gi_sort_keys(keys, size);
}

/* The median of a square, from one sorted row and all the others merged. */
GI_NETWORK gi_keys gi_median_with_row(const gi_keys *others, const gi_keys *row, int size)
{
    int middle = size * size / 2;
    gi_keys median = others[middle];
    GI_UNROLLED
    for (int i = 0; i < size; i++)
        median = GI_LESSER(median, GI_GREATER(row[i], others[middle - 1 - i]));
    return median;
}

/* Going down two rows at a time: each even row sorted, and also merged with the row above. */
struct gi_sorted_rows {
    gi_keys even[(GI_NETWORK_ROWS + GI_NETWORK_SIZE) / 2][GI_NETWORK_SIZE];
    gi_keys pairs[(GI_NETWORK_ROWS + GI_NETWORK_SIZE) / 2][2 * GI_NETWORK_SIZE];
};

/* Takes in rows y and y + 1, and finishes the two windows that end there. `odd` is the latest odd
 * row, sorted. */
GI_NETWORK void gi_square_step(gi_keys *medians, struct gi_sorted_rows *rows, gi_keys *odd,
                               const int32_t *corner, ptrdiff_t pitch, int y, int size)
{
    gi_keys even[GI_NETWORK_SIZE], shared[GI_NETWORK_AREA];
    gi_sorted_row(even, corner + y * pitch, size);
    gi_copy_keys(rows->even[y / 2], even, size);
    gi_copy_keys(shared, odd, size);
    gi_merge_in(shared, size, even, size);
    gi_copy_keys(rows->pairs[y / 2], shared, 2 * size);
    gi_sorted_row(odd, corner + (y + 1) * pitch, size);
    int top = y + 1 - size;
    if (top < 0)
        return;
    if (size > 3)
        gi_merge_in(shared, 2 * size, rows->pairs[y / 2 - 1], 2 * size);
    if (size > 5)
        gi_merge_in(shared, 4 * size, rows->pairs[y / 2 - 2], 2 * size);
    medians[top] = gi_median_with_row(shared, rows->even[top / 2], size);
    medians[top + 1] = gi_median_with_row(shared, odd, size);
}

/* The medians of an even `count` of squares of size 3, 5 or 7, from the one at `corner` down. Each
 * row is sorted once and each pair of rows merged once, and two windows share all but a row. */
GI_NETWORK void gi_square_medians(gi_keys *medians, int count, const int32_t *corner,
                                  ptrdiff_t pitch, int size)
{
    struct gi_sorted_rows rows;
    gi_keys odd[GI_NETWORK_SIZE];
    gi_sorted_row(rows.even[0], corner, size);
    gi_sorted_row(odd, corner + pitch, size);
#ifndef __CUDACC__
    if (size > 5) { /* it would not fit the registers, and is slow to compile unrolled */
        for (int y = 2; y < count + size - 1; y += 2)
            gi_square_step(medians, &rows, odd, corner, pitch, y, size);
        return;
    }
#endif
    GI_UNROLLED
    for (int y = 2; y < count + size - 1; y += 2)
        gi_square_step(medians, &rows, odd, corner, pitch, y, size);
}

/* GI_LAST_KEY where the window has an absent pixel. */
GI_NETWORK gi_keys gi_greatest_key(const int32_t *corner, ptrdiff_t pitch, struct gi_size size)
{
    gi_keys greatest = GI_KEYS_AT(corner);
    for (int y = 0; y < size.height; y++)
        for (int x = 0; x < size.width; x++)
            greatest = GI_GREATER(greatest, GI_KEYS_AT(corner + y * pitch + x));
    return greatest;
}

#endif

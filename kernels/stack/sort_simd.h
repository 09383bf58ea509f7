/* Sorts the samples of gathered frames. Each lane is a pixel, so a sorting network sorts a vector
 * of them at once. */
#ifndef GI_KERNELS_STACK_SORT_SIMD_H
#define GI_KERNELS_STACK_SORT_SIMD_H

#include "kernels/simd.h"
#include "kernels/stack/order.h"

/* gi_order_key, which leaves out samples whose magnitude has bits above `largest_used`. */
GI_INLINE gi_vint gi_vorder_keys(gi_vint bits, gi_vint largest_used)
{
    gi_vint is_left_out = (bits & INT32_MAX) > largest_used;
    return gi_vmax_int(gi_vsigned_keys(bits),
                       (is_left_out & GI_LAST_KEY) | (~is_left_out & INT32_MIN));
}

GI_INLINE void gi_order_pair(gi_vint *low, gi_vint *high)
{
    gi_vint a = *low, b = *high;
    *low = gi_vmin_int(a, b);
    *high = gi_vmax_int(a, b);
}

GI_INLINE void gi_sort_block(gi_vint *block, int size)
{
#pragma GCC unroll 4
    for (int run_bit = 0; run_bit < 4; run_bit++)
#pragma GCC unroll 4
        for (int gap_bit = 3; gap_bit >= 0; gap_bit--)
#pragma GCC unroll 16
            for (int low = 0; low < GI_ORDER_BLOCK; low++)
                if (gap_bit <= run_bit && 1 << run_bit < size && low + (1 << gap_bit) < size &&
                    gi_network_compares(1 << run_bit, 1 << gap_bit, low))
                    gi_order_pair(&block[low], &block[low + (1 << gap_bit)]);
}

/* Sorts the keys of up to `size` frames, whose rows lie `stride` floats apart. */
GI_INLINE void gi_load_block(const float *from, ptrdiff_t stride, int count, int size,
                             gi_vint largest_used, gi_vint *keys)
{
    gi_vint block[GI_ORDER_BLOCK];
#pragma GCC unroll 16
    for (int i = 0; i < size; i++) {
        block[i] = (gi_vint){ 0 } + GI_LAST_KEY;
        if (i >= count)
            continue;
        gi_vint bits = (gi_vint)gi_vload(from + i * stride);
        /* There are too many streams for the hardware prefetcher. */
        __builtin_prefetch(from + i * stride + 2 * GI_HOST_ALIGN / sizeof(float), 0, 2);
        block[i] = gi_vorder_keys(bits, largest_used);
    }
    gi_sort_block(block, size);
#pragma GCC unroll 16
    for (int i = 0; i < size; i++)
        keys[i] = block[i];
}

static void gi_merge_blocks(gi_vint *keys, int depth)
{
    for (int run = GI_ORDER_BLOCK; run < depth; run *= 2)
        for (int gap = run; gap > 0; gap /= 2)
            for (int start = 0; start + run < depth; start += 2 * run) {
                int end = GI_MIN(start + 2 * run, depth) - gap;
                for (int first = start + (gap & (run - 1)); first < end; first += 2 * gap)
                    for (int low = first; low < GI_MIN(first + gap, end); low++)
                        gi_order_pair(&keys[low], &keys[low + gap]);
            }
}

/* Sorts the vector of pixels at (x, y) of the first `depth` frames. */
static void gi_sort_pixels(const struct gi_call *call, int x, int y, int depth, gi_vint *keys)
{
    int clips = ((const struct gi_stack_args *)call->args)->method == GI_STACK_SIGMA_CLIP;
    gi_vint largest_used = (gi_vint){ 0 } + (int32_t)gi_float_bits(INFINITY) - clips;
    ptrdiff_t stride = (ptrdiff_t)(call->in[0].pitch / sizeof(float)) * call->frame_rows;
    for (int frame = 0; frame < depth; frame += GI_ORDER_BLOCK) {
        const float *from = gi_gathered_row(call, frame, y) + x;
        int count = depth - frame;
        if (count >= GI_ORDER_BLOCK)
            gi_load_block(from, stride, GI_ORDER_BLOCK, GI_ORDER_BLOCK, largest_used, keys + frame);
        else if (count > GI_ORDER_BLOCK / 2)
            gi_load_block(from, stride, count, GI_ORDER_BLOCK, largest_used, keys + frame);
        else
            gi_load_block(from, stride, count, GI_ORDER_BLOCK / 2, largest_used, keys + frame);
    }
    gi_merge_blocks(keys, depth);
}

/* Stores the medians of the first `depth` sorted keys. */
GI_INLINE void gi_store_medians(const gi_vint *keys, int depth, bool omits_nan, float *result)
{
    gi_vint low = keys[(depth - 1) / 2], high = keys[depth / 2];
    gi_vint has_nan = keys[depth - 1] == GI_LAST_KEY;
    bool counts_differ = omits_nan && gi_vany(has_nan);
    if (counts_differ) {
        /* Each two more samples move a middle up by one. With none, the first key is a NaN. */
        low = high = keys[0];
        for (int count = 2; count <= depth; count++) {
            gi_vint *middle = count % 2 ? &low : &high;
            *middle = (gi_vint)gi_vselect(keys[count - 1] != GI_LAST_KEY,
                                          (gi_vfloat)keys[count / 2], (gi_vfloat)*middle);
        }
    } else {
        low = (gi_vint)gi_vselect(has_nan, (gi_vfloat)keys[depth - 1], (gi_vfloat)low);
    }
    gi_vstore(result, (gi_vfloat)gi_vsigned_keys(low));
    if (depth % 2 && !counts_differ)
        return;
    float above[GI_LANES];
    gi_vstore(above, (gi_vfloat)gi_vsigned_keys(high));
    for (int i = 0; i < GI_LANES; i += GI_F64_LANES)
        gi_vstore_narrowed(result + i,
                           (gi_vload_widened(result + i) + gi_vload_widened(above + i)) / 2);
}

#endif

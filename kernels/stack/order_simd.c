/* Each lane is a pixel, so a sorting network sorts a vector of them at once. */
#include "kernels/stack/clip_simd.h"

GI_INLINE void order_pair(gi_vint *low, gi_vint *high)
{
    gi_vint a = *low, b = *high;
    *low = gi_vmin_int(a, b);
    *high = gi_vmax_int(a, b);
}

GI_INLINE void sort_block(gi_vint *block, int size)
{
#pragma GCC unroll 4
    for (int run_bit = 0; run_bit < 4; run_bit++)
#pragma GCC unroll 4
        for (int gap_bit = 3; gap_bit >= 0; gap_bit--)
#pragma GCC unroll 16
            for (int low = 0; low < GI_ORDER_BLOCK; low++)
                if (gap_bit <= run_bit && 1 << run_bit < size && low + (1 << gap_bit) < size &&
                    gi_network_compares(1 << run_bit, 1 << gap_bit, low))
                    order_pair(&block[low], &block[low + (1 << gap_bit)]);
}

/* Sorts the keys of up to `size` frames, whose rows lie `stride` floats apart. */
GI_INLINE void load_block(const float *from, ptrdiff_t stride, int count, int size,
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
        gi_vint is_left_out = (bits & INT32_MAX) > largest_used;
        block[i] = gi_vmax_int(gi_vsigned_keys(bits),
                               (is_left_out & GI_LAST_KEY) | (~is_left_out & INT32_MIN));
    }
    sort_block(block, size);
#pragma GCC unroll 16
    for (int i = 0; i < size; i++)
        keys[i] = block[i];
}

static void merge_blocks(gi_vint *keys, int depth)
{
    for (int run = GI_ORDER_BLOCK; run < depth; run *= 2)
        for (int gap = run; gap > 0; gap /= 2)
            for (int start = 0; start + run < depth; start += 2 * run) {
                int end = GI_MIN(start + 2 * run, depth) - gap;
                for (int first = start + (gap & (run - 1)); first < end; first += 2 * gap)
                    for (int low = first; low < GI_MIN(first + gap, end); low++)
                        order_pair(&keys[low], &keys[low + gap]);
            }
}

static void sort_pixels(const struct gi_call *call, int x, int y, gi_vint *keys)
{
    int clips = ((const struct gi_stack_args *)call->args)->method == GI_STACK_SIGMA_CLIP;
    gi_vint largest_used = (gi_vint){ 0 } + (int32_t)gi_float_bits(INFINITY) - clips;
    ptrdiff_t stride = (ptrdiff_t)(call->in[0].pitch / sizeof(float)) * call->frame_rows;
    for (int frame = 0; frame < call->depth; frame += GI_ORDER_BLOCK) {
        const float *from = gi_gathered_row(call, frame, y) + x;
        int count = call->depth - frame;
        if (count >= GI_ORDER_BLOCK)
            load_block(from, stride, GI_ORDER_BLOCK, GI_ORDER_BLOCK, largest_used, keys + frame);
        else if (count > GI_ORDER_BLOCK / 2)
            load_block(from, stride, count, GI_ORDER_BLOCK, largest_used, keys + frame);
        else
            load_block(from, stride, count, GI_ORDER_BLOCK / 2, largest_used, keys + frame);
    }
    merge_blocks(keys, call->depth);
}

static void store_median(const gi_vint *keys, int depth, float *result)
{
    float below[GI_LANES], above[GI_LANES];
    gi_vstore(below, (gi_vfloat)gi_vsigned_keys(keys[(depth - 1) / 2]));
    gi_vstore(above, (gi_vfloat)gi_vsigned_keys(keys[depth / 2]));
    for (int i = 0; i < GI_LANES; i += GI_F64_LANES)
        gi_vstore_narrowed(result + i,
                           (gi_vload_widened(below + i) + gi_vload_widened(above + i)) / 2);
}

static void sort_rows(const struct gi_call *call, bool counts_rejected)
{
    const struct gi_stack_args *args = call->args;
    const struct gi_plane *out = &call->out;
    gi_vint *keys = call->temp.data;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        for (int x = 0; x < out->width; x += GI_LANES) {
            float *result = (float *)gi_plane_row(out, y) + x;
            sort_pixels(call, x, y, keys);
            if (args->method == GI_STACK_SIGMA_CLIP && !args->uses_mad)
                gi_clip_pixels(args, keys, call->depth, counts_rejected, result);
            else if (args->method == GI_STACK_MEDIAN &&
                     !gi_vany(keys[call->depth - 1] == GI_LAST_KEY))
                store_median(keys, call->depth, result);
            else
                for (int i = 0; i < GI_LANES; i++)
                    result[i] =
                        gi_column_result(args, gi_column_of(keys, i), call->depth, counts_rejected);
        }
    }
}

void GI_SIMD_NAME(gi_order)(const struct gi_call *call)
{
    sort_rows(call, false);
}

void GI_SIMD_NAME(gi_rejected)(const struct gi_call *call)
{
    sort_rows(call, true);
}

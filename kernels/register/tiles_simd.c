#define GI_ON_VECTORS
#include "kernels/register/tiles.h"

enum { ROWS_AHEAD = 4 }; /* a tile's rows are too short for the processor to foresee */

void GI_SIMD_NAME(gi_tiles)(const struct gi_call *call)
{
    const struct gi_tiles_args args = *(const struct gi_tiles_args *)call->args;
    const struct gi_plane *out = &call->out;
    const int end = out->rows.first + out->rows.count;
    for (int y = out->rows.first; y < end; y++) {
        const float *from = gi_tile_row(&args, &call->in[0], y);
        float *result = gi_plane_row(out, y);
        gi_vfloat fade_down = gi_tile_fade(&args.y, gi_vsplat((float)(y % args.y.length)));
        gi_vfloat columns = __builtin_convertvector(gi_vlanes(), gi_vfloat);
        const float *later = gi_tile_row(&args, &call->in[0], GI_MIN(y + ROWS_AHEAD, end - 1));
        for (int x = 0; x < args.x.length; x += GI_LANES, columns += GI_LANES) {
            __builtin_prefetch(later + x);
            gi_vstore(result + x, gi_tile_value(&args, gi_vload(from + x), columns, fade_down));
        }
    }
}

GI_INLINE gi_vfloat swap_pairs(gi_vfloat value)
{
    gi_f64_bits pairs = (gi_f64_bits)value;
    return (gi_vfloat)(pairs << 32 | pairs >> 32);
}

void GI_SIMD_NAME(gi_cross_spectrum)(const struct gi_call *call)
{
    const struct gi_cross_spectrum_args *args = call->args;
    const struct gi_plane *out = &call->out;
    const gi_vint is_first = (gi_vlanes() & 1) == 0;
    const int width = out->width;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        float *cross = gi_plane_row(out, y), *powers = cross + gi_component_start(width, 1);
        if (!args->continues)
            memset(cross, 0, (size_t)gi_component_start(width, 2) * sizeof(float));
        for (int tile = 0; tile < call->depth; tile++) {
            const float *a_row = gi_gathered_row(call, tile, y);
            const float *b_row = gi_plane_row(&call->in[1], y + tile * call->frame_rows);
            for (int x = 0; x < width; x += GI_LANES) {
                gi_vfloat a = gi_vload(a_row + x), b = gi_vload(b_row + x);
                gi_vfloat straight = a * b, crossed = a * swap_pairs(b);
                gi_vfloat product = gi_vselect(is_first, straight + swap_pairs(straight),
                                               swap_pairs(crossed) - crossed);
                gi_vfloat own = gi_vselect(is_first, a, b),
                          other = swap_pairs(gi_vselect(is_first, b, a));
                gi_vstore(cross + x, gi_vload(cross + x) + product);
                gi_vstore(powers + x, gi_vload(powers + x) + (own * own + other * other));
            }
        }
    }
}

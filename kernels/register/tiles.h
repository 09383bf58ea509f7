/* The kernels before and after the Fourier transforms that compare two frames. */
#ifndef GI_KERNELS_REGISTER_TILES_H
#define GI_KERNELS_REGISTER_TILES_H

#include "kernels/kernel.h"
#include "kernels/register/lesser.h"

GI_BEGIN_C

/* Cuts tiles out of a frame, and lays them one below another. Each is scaled, clipped, and faded
 * to 0 at its edges by a smoothstep over an eighth of its side. */
extern const struct gi_kernel gi_tiles_kernel;
GI_DECLARE_PATHS(gi_tiles);

struct gi_tile_axis {
    int start, step, length; /* tile i covers `length` pixels from start + i * step */
    float fade_offset;       /* moves the fade by up to half a pixel, to follow the content */
};

struct gi_tiles_args {
    struct gi_tile_axis x, y;
    int tiles_across;
    struct gi_span tiles; /* which to cut, numbered by rows */
    float gain, limit;
};

/* Where a row of the output starts in the frame. */
GI_SHARED const float *gi_tile_row(const struct gi_tiles_args *args, const struct gi_plane *in,
                                   int out_row)
{
    int tile = args->tiles.first + out_row / args->y.length;
    int y = args->y.start + tile / args->tiles_across * args->y.step + out_row % args->y.length;
    int x = args->x.start + tile % args->tiles_across * args->x.step;
    return (const float *)gi_plane_row(in, y) + x;
}

/* Gathers the spectra A and B of several tiles, its two inputs, and sums their products tile by
 * tile in float32. The output has two components of pairs: the real and imaginary parts of
 * conj(A) B, and |A|^2 and |B|^2. */
extern const struct gi_kernel gi_cross_spectrum_kernel;
GI_DECLARE_PATHS(gi_cross_spectrum);

struct gi_cross_spectrum_args {
    bool continues; /* the sums start from what the output holds, not from 0 */
};

GI_END_C

/* The arithmetic, for single numbers and for vectors. */

GI_LANEWISE gi_f32 gi_tile_fade(const struct gi_tile_axis *axis, gi_f32 at)
{
    gi_f32 from_start = at - axis->fade_offset;
    gi_f32 from_edge = gi_f32_lesser(from_start, (float)(axis->length - 1) - from_start) - 0.5f;
    gi_f32 t = gi_f32_greater(from_edge * (8 / (float)axis->length), gi_f32_of(0));
    t = gi_f32_lesser(t, gi_f32_of(1));
    return t * t * (3 - 2 * t);
}

GI_LANEWISE gi_f32 gi_tile_value(const struct gi_tiles_args *args, gi_f32 value, gi_f32 x,
                                 gi_f32 fade_down)
{
    gi_f32 limit = gi_f32_of(args->limit);
    value = gi_f32_greater(gi_f32_lesser(value * args->gain, limit), -limit);
    return value * (gi_tile_fade(&args->x, x) * fade_down);
}

#ifndef GI_ON_VECTORS

GI_SHARED float gi_tiles_at(const struct gi_tiles_args *args, const struct gi_plane *in, int x,
                            int y)
{
    return gi_tile_value(args, gi_tile_row(args, in, y)[x], (float)x,
                         gi_tile_fade(&args->y, (float)(y % args->y.length)));
}

/* Writes the four sums of the complex number that starts at x. */
GI_SHARED void gi_cross_spectrum_at(const struct gi_call *call, bool continues, int x, int y)
{
    float *cross = (float *)gi_plane_row(&call->out, y) + x;
    float *powers = cross + gi_component_start(call->out.width, 1);
    float real = continues ? cross[0] : 0, imaginary = continues ? cross[1] : 0;
    float a_power = continues ? powers[0] : 0, b_power = continues ? powers[1] : 0;
    for (int tile = 0; tile < call->depth; tile++) {
        const float *a = gi_gathered_row(call, tile, y) + x;
        const float *b = (const float *)gi_plane_row(&call->in[1], y + tile * call->frame_rows) + x;
        real += a[0] * b[0] + a[1] * b[1];
        imaginary += a[0] * b[1] - a[1] * b[0];
        a_power += a[0] * a[0] + a[1] * a[1];
        b_power += b[0] * b[0] + b[1] * b[1];
    }
    cross[0] = real, cross[1] = imaginary;
    powers[0] = a_power, powers[1] = b_power;
}

#endif

#endif

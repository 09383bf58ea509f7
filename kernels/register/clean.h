/* Kernels that take out of a frame what is fixed to the sensor, before it is measured. */
#ifndef GI_KERNELS_REGISTER_CLEAN_H
#define GI_KERNELS_REGISTER_CLEAN_H

#include <math.h>

#include "kernels/register/lesser.h"
#include "kernels/window/window.h"

GI_BEGIN_C

/* Replaces hot, dead and NaN pixels by a value from their eight neighbours. Where that fails, and
 * in place of an Inf, it gives NaN. The border is `mirror`. */
extern const struct gi_kernel gi_despike_kernel;
GI_DECLARE_PATHS(gi_despike);

struct gi_despike_args {
    bool spares_stars; /* keep a peak if its four side neighbours rise with it */
};

float gi_despike_pixel(const struct gi_call *call, int x, int y);

/* Subtracts a background, and gives 0 where the result is not finite. The background is the second
 * input: it has a pixel for each block of GI_BACKGROUND_BLOCK squared, and is interpolated by a
 * quadratic B-spline, down and then across. Linear interpolation would leave a ripple that is the
 * same in every frame. It takes no args. */
extern const struct gi_kernel gi_detail_kernel;
GI_DECLARE_PATHS(gi_detail);

enum { GI_BACKGROUND_BLOCK = 4 };

GI_END_C

/* The arithmetic, for single numbers and for vectors. */

/* Of a 3x3 window by rows, less its centre, each times `sign`. A NaN repeats the least so far. */
GI_LANEWISE gi_f32 gi_second_least(const gi_f32 *window, float sign)
{
    gi_f32 least = gi_f32_of(INFINITY), second = least;
    GI_UNROLL_ON_VECTORS
    for (int i = 0; i < 9; i++) {
        if (i == 4)
            continue;
        second = gi_f32_lesser(gi_f32_greater(window[i] * sign, least), second);
        least = gi_f32_lesser(window[i] * sign, least);
    }
    return second;
}

/* The second extremes allow for one more bad pixel among the neighbours. */
GI_LANEWISE gi_f32 gi_despiked(const gi_f32 *window, bool spares_stars)
{
    gi_f32 own = window[4], low = gi_second_least(window, 1), high = -gi_second_least(window, -1);
    gi_f32 margin = 2 * (high - low), middle = 0.5f * (low + high);
    gi_f32 result = gi_f32_pick((own <= high + margin) & (own >= low - margin), own, middle);
    if (spares_stars) {
        /* Above the corners, the sides of a star of sigma 0.5 have an eighth of its height. */
        gi_f32 sides = (window[1] + window[7]) + (window[3] + window[5]);
        gi_f32 corners = (window[0] + window[8]) + (window[2] + window[6]);
        result =
            gi_f32_pick((own > high) & (8 * (sides - corners) > 4 * own - corners), own, result);
    }
    return result + 0 * result;
}

/* At the pixel `phase` of the block `own`. A flat background stays exactly flat. */
GI_LANEWISE gi_f32 gi_background_spline(gi_f32 before, gi_f32 own, gi_f32 after, gi_f32 phase)
{
    gi_f32 t = (phase + 0.5f) * (1.0f / GI_BACKGROUND_BLOCK);
    return own + (0.5f * (1 - t) * (1 - t) * (before - own) + 0.5f * t * t * (after - own));
}

GI_LANEWISE gi_f32 gi_finite_or_zero(gi_f32 value)
{
    return gi_f32_pick(0 * value == 0, value, gi_f32_of(0));
}

/* The row of the background that lies `offset` rows from that of the frame's row y. */
GI_SHARED const float *gi_background_row(const struct gi_plane *background, int y, int offset)
{
    int row = y / GI_BACKGROUND_BLOCK + offset;
    return (const float *)gi_plane_row(
        background, gi_border_position(GI_BORDER_CLAMP, row, background->height));
}

#ifndef GI_ON_VECTORS

GI_SHARED float gi_despike_at(const struct gi_plane *in, bool spares_stars, int x, int y)
{
    float window[9];
    for (int j = 0; j < 3; j++) {
        const float *row = (const float *)gi_plane_row(
            in, gi_border_position(GI_BORDER_MIRROR, y + j - 1, in->height));
        for (int i = 0; i < 3; i++)
            window[3 * j + i] = row[gi_border_position(GI_BORDER_MIRROR, x + i - 1, in->width)];
    }
    return gi_despiked(window, spares_stars);
}

GI_SHARED float gi_detail_at(const struct gi_plane *in, const struct gi_plane *background, int x,
                             int y)
{
    float columns[3];
    for (int i = 0; i < 3; i++) {
        int at =
            gi_border_position(GI_BORDER_CLAMP, x / GI_BACKGROUND_BLOCK + i - 1, background->width);
        columns[i] = gi_background_spline(
            gi_background_row(background, y, -1)[at], gi_background_row(background, y, 0)[at],
            gi_background_row(background, y, 1)[at], (float)(y % GI_BACKGROUND_BLOCK));
    }
    float level =
        gi_background_spline(columns[0], columns[1], columns[2], (float)(x % GI_BACKGROUND_BLOCK));
    return gi_finite_or_zero(((const float *)gi_plane_row(in, y))[x] - level);
}

#endif

#endif

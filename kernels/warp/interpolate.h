/* The arithmetic of a warp along one axis, in float32, for single numbers and for vectors. Saved
 * results depend on every constant and on the order of operations: change neither.
 *
 * A result is the pixel at the floor of the position, plus the weighted differences of the other
 * taps from that pixel. So a flat area stays exactly flat, however the weights round. At a whole
 * position the result is that pixel alone, so a NaN beside it does not spread. */
#ifndef GI_KERNELS_WARP_INTERPOLATE_H
#define GI_KERNELS_WARP_INTERPOLATE_H

#include "kernels/pointwise/lanes.h"
#include "kernels/warp/warp.h"

#ifdef GI_ON_VECTORS
#define GI_UNROLL_TAPS _Pragma("GCC unroll 6")
#else
#define GI_UNROLL_TAPS /* nvcc unrolls unasked */
#endif

enum { GI_WARP_MAX_TAPS = 2 * GI_FILTER_MAX_REACH };

struct gi_warp_weights {
    gi_f32 fraction;
    gi_f32 of_tap[GI_WARP_MAX_TAPS]; /* the floor's own is not used */
};

/* sin(pi t / 3) for t in 0..1, by Taylor's polynomial. */
GI_LANEWISE gi_f32 gi_warp_sine(gi_f32 t)
{
    gi_f32 angle = t * (float)(GI_FILTER_PI / 3), z = -(angle * angle);
    return angle *
           (1 + z * (1.0f / 6 + z * (1.0f / 120 + z * (1.0f / 5040 + z * (1.0f / 362880)))));
}

/* The factor sin(pi t) is common to all six weights, so normalising removes it. */
GI_LANEWISE void gi_warp_lanczos_weights(gi_f32 t, gi_f32 *weights)
{
    gi_f32 before = gi_warp_sine(t), after = gi_warp_sine(1 - t), both = before + after;
    weights[0] = after / ((2 + t) * (2 + t));
    weights[1] = -both / ((1 + t) * (1 + t));
    weights[2] = before / (t * t);
    weights[3] = after / ((1 - t) * (1 - t));
    weights[4] = -both / ((2 - t) * (2 - t));
    weights[5] = before / ((3 - t) * (3 - t));
    gi_f32 scale =
        1 / (((weights[0] + weights[5]) + (weights[1] + weights[4])) + (weights[2] + weights[3]));
    GI_UNROLL_TAPS
    for (int tap = 0; tap < GI_WARP_MAX_TAPS; tap++)
        weights[tap] *= scale;
}

/* `fraction` is in units of 2^-24 pixel. */
GI_LANEWISE struct gi_warp_weights gi_warp_weights_at(int filter, gi_f32 fraction)
{
    gi_f32 t = fraction * (1.0f / GI_WARP_ONE), rest = 1 - t;
    struct gi_warp_weights weights = { t, { t, t, t, t, t, t } }; /* right for `linear` */
    if (filter == GI_FILTER_CUBIC) {
        gi_f32 outer = -0.5f * t * rest;
        weights.of_tap[0] = outer * rest;
        weights.of_tap[2] = t * (0.5f + t * (2 - 1.5f * t));
        weights.of_tap[3] = outer * t;
    } else if (filter == GI_FILTER_LANCZOS) {
        gi_warp_lanczos_weights(t, weights.of_tap);
    }
    return weights;
}

GI_LANEWISE gi_f32 gi_warp_blend(int filter, const struct gi_warp_weights *weights,
                                 const gi_f32 *taps)
{
    int lead = gi_warp_lead(filter);
    gi_f32 own = taps[lead], change = gi_f32_of(-0.0f);
    GI_UNROLL_TAPS
    for (int tap = 0; tap < gi_warp_taps(filter); tap++)
        if (tap != lead)
            change += weights->of_tap[tap] * (taps[tap] - own);
    return gi_f32_pick(weights->fraction == 0, own, own + change);
}

/* One result by the scalar rule. The vector path uses it where taps leave the frame. */
float gi_warp_pixel(const struct gi_warp *warp, const struct gi_plane *in, int x, int y);

#ifndef GI_ON_VECTORS

/* The result at any position, with borders. It is `fill` if no tap lies in the frame. */
GI_SHARED float gi_warp_sample(int filter, const struct gi_warp *warp, const struct gi_plane *in,
                               struct gi_warp_position at)
{
    const int taps = gi_warp_taps(filter);
    int left = gi_warp_whole(at.x) - gi_warp_lead(filter);
    int top = gi_warp_whole(at.y) - gi_warp_lead(filter);
    if (warp->border == GI_BORDER_CONSTANT &&
        (left <= -taps || left >= in->width || top <= -taps || top >= in->height))
        return warp->fill;

    struct gi_warp_weights across = gi_warp_weights_at(filter, (float)gi_warp_fraction(at.x));
    struct gi_warp_weights down = gi_warp_weights_at(filter, (float)gi_warp_fraction(at.y));
    int columns[GI_WARP_MAX_TAPS];
    float pixels[GI_WARP_MAX_TAPS] = { 0 }, rows[GI_WARP_MAX_TAPS] = { 0 };
    for (int i = 0; i < taps; i++)
        columns[i] = gi_border_position(warp->border, left + i, in->width);
    for (int j = 0; j < taps; j++) {
        int row = gi_border_position(warp->border, top + j, in->height);
        for (int i = 0; i < taps; i++)
            pixels[i] = row == GI_OUTSIDE || columns[i] == GI_OUTSIDE
                            ? warp->fill
                            : ((const float *)gi_plane_row(in, row))[columns[i]];
        rows[j] = gi_warp_blend(filter, &across, pixels);
    }
    return gi_warp_blend(filter, &down, rows);
}

#endif

#endif

/* Walks down a strip, for filters that take in each input row once. */
#ifndef GI_KERNELS_WINDOW_WALK_SIMD_H
#define GI_KERNELS_WINDOW_WALK_SIMD_H

#include "kernels/window/window_simd.h"

/* In both callbacks, `ahead` is memory to prefetch, or NULL. */

/* Takes in input row y, which is number `row` of the walk. True if a window ends with it. */
typedef bool gi_take_row_fn(const void *context, int row, int y, const float *ahead);
/* Writes the results of the windows whose first input row is `top`. */
typedef void gi_finish_row_fn(const void *context, int top, float *result, const float *ahead);

GI_INLINE void gi_strip_walk(const struct gi_call *call, const struct gi_strip *strip,
                             const void *context, gi_take_row_fn *take, gi_finish_row_fn *finish)
{
    const struct gi_window *window = call->args;
    const struct gi_plane *out = &call->out;
    int reach = window->size.height - 1, rows = out->rows.count + reach;
    int top = out->rows.first - gi_window_lead(window, window->size.height);
    for (int row = 0; row < rows; row++) {
        /* The hardware prefetcher misses a strip's jump to its next row. */
        bool is_last = row + 1 == rows;
        const float *next_in = is_last ? NULL : gi_strip_pixels(strip, top + row + 1);
        if (!take(context, row, top + row, next_in))
            continue;
        float *result = (float *)gi_plane_row(out, out->rows.first + row - reach) + strip->x;
        const float *next_out = is_last ? NULL : result + out->pitch / sizeof(float);
        finish(context, top + row - reach, result, next_out);
    }
}

/* The input pixels at the output positions of the windows whose first row is `top`. */
static inline const float *gi_strip_own(const struct gi_strip *strip,
                                        const struct gi_window *window, int top)
{
    const float *row = gi_plane_row(strip->in, top + gi_window_anchor(window, window->size.height));
    return row + (strip->left + gi_window_anchor(window, window->size.width));
}

/* For `nan = omit`: sets a result to NaN where the input pixel is NaN. */
static inline void gi_strip_keep_holes(const struct gi_strip *strip, const struct gi_window *window,
                                       int top, float *result)
{
    if (window->nan != GI_NAN_OMIT)
        return;
    const float *own = gi_strip_own(strip, window, top);
    for (int x = 0, width = strip->width; x < width; x += GI_LANES) {
        gi_vfloat pixels = gi_vload(own + x);
        gi_vstore(result + x, gi_vselect(gi_visnan(pixels), pixels, gi_vload(result + x)));
    }
}

#endif

/* Moves a frame's content within its own grid, by any real number of pixels.
 *
 * Each column under a result's taps is summed down, and those sums across, all in float64 with one
 * rounding at the end. A sum starts at -0 and adds weight * value for each tap in order. */
#ifndef GI_KERNELS_RESAMPLE_SHIFT_H
#define GI_KERNELS_RESAMPLE_SHIFT_H

#include <math.h>

#include "kernels/resample/filter.h"
#include "kernels/window/window.h"

GI_BEGIN_C

enum { GI_SHIFT_MAX_TAPS = 2 * GI_FILTER_MAX_REACH };

struct gi_shift_args {
    double dx, dy;
    int filter; /* enum gi_filter */
    int border; /* enum gi_border, up to GI_BORDER_CONSTANT */
    double fill;
    bool has_fill;
};

/* From the result's pixel coordinates to those where the content was. The grid does not move. */
static inline struct gi_affine gi_shift_content_map(const struct gi_shift_args *args)
{
    return args->filter == GI_FILTER_NEAREST
               ? gi_affine_shift(floor(0.5 - args->dx), floor(0.5 - args->dy))
               : gi_affine_shift(-args->dx, -args->dy);
}

/* Output position p draws on the input at p + first + places[tap]. No weight is zero. */
struct gi_shift_axis {
    int first, count;
    int places[GI_SHIFT_MAX_TAPS]; /* they rise from 0, and stay below GI_SHIFT_MAX_TAPS */
    double weights[GI_SHIFT_MAX_TAPS];
};

struct gi_shift {
    struct gi_shift_axis across, down;
    int border;
    float fill;
};

struct gi_shift gi_shift_of(const struct gi_call *call);

/* How many input positions a run of `count` output positions draws on. */
GI_SHARED int gi_shift_span(const struct gi_shift_axis *axis, int count)
{
    return count + axis->places[axis->count - 1];
}

/* The held row, counted from the plane's first, of a tap of output row y; or GI_OUTSIDE. */
GI_SHARED int gi_shift_row(const struct gi_shift *shift, const struct gi_plane *in, int y, int tap)
{
    return gi_border_row(shift->border, in, y + shift->down.first + shift->down.places[tap]);
}

/* For output row y, the sum down the input at position x, which may be off the frame. */
double gi_shift_column_sum(const struct gi_shift *shift, const struct gi_plane *in, int x, int y);

extern const struct gi_kernel gi_shift_kernel;
GI_DECLARE_PATHS(gi_shift);

GI_END_C

#endif

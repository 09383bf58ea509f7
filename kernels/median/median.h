/* The median of a window, and despeckling, which uses it only for pixels that stand out.
 *
 * Pixels are ordered by gi_signed_key, so -0 comes before +0. A NaN, and what lies outside under
 * `shrink`, is absent. Of an even number of pixels used, the median is the correctly rounded mean
 * of the middle two. */
#ifndef GI_KERNELS_MEDIAN_MEDIAN_H
#define GI_KERNELS_MEDIAN_MEDIAN_H

#include "kernels/ranks.h"
#include "kernels/window/window.h"

GI_BEGIN_C

enum {
    GI_MEDIAN_MAX_SIZE = 63,
    GI_NETWORK_SIZE = 7, /* the largest square that networks serve; ranks serve the rest */
    GI_NETWORK_AREA = GI_NETWORK_SIZE * GI_NETWORK_SIZE,
    GI_NETWORK_ROWS = 8, /* the most windows below one another that share their work */
};

enum gi_side { GI_SIDE_BOTH, GI_SIDE_BRIGHT, GI_SIDE_DARK };

struct gi_median_args {
    struct gi_window window;
    bool despeckles; /* set if a threshold is given; `window.nan` is then ignored */
    double threshold;
    int side; /* enum gi_side */
};

extern const struct gi_kernel gi_median_kernel;
GI_DECLARE_PATHS(gi_median);

static inline bool gi_median_by_network(struct gi_size size)
{
    return size.width * size.height <= GI_NETWORK_AREA;
}

GI_SHARED int32_t gi_median_key(float pixel)
{
    return pixel != pixel ? GI_LAST_KEY : gi_signed_key(pixel);
}

/* The value outside the frame, for constant and shrink. */
GI_SHARED float gi_median_outside(const struct gi_window *window)
{
    return window->border == GI_BORDER_SHRINK ? gi_nan() : (float)window->fill;
}

GI_SHARED bool gi_median_propagates(const struct gi_median_args *args)
{
    return !args->despeckles && args->window.nan == GI_NAN_PROPAGATE;
}

/* True if one absent pixel makes the result NaN. */
GI_SHARED bool gi_median_needs_all(const struct gi_median_args *args)
{
    return gi_median_propagates(args) && args->window.border != GI_BORDER_SHRINK;
}

/* How far a pixel may lie from the median on the bright or the dark side. */
GI_SHARED float gi_speckle_limit(const struct gi_median_args *args, int side)
{
    return args->side == GI_SIDE_BOTH || args->side == side ? (float)args->threshold : INFINITY;
}

GI_SHARED float gi_despeckled(const struct gi_median_args *args, float own, float median)
{
    bool stands_out = own - median > gi_speckle_limit(args, GI_SIDE_BRIGHT) ||
                      median - own > gi_speckle_limit(args, GI_SIDE_DARK);
    return stands_out || own != own ? median : own;
}

/* How many pixels the window of output (x, y) uses if none is NaN. */
GI_SHARED int gi_median_area(const struct gi_window *window, const struct gi_plane *in, int x,
                             int y)
{
    if (window->border != GI_BORDER_SHRINK)
        return window->size.width * window->size.height;
    int across = window->size.width / 2, down = window->size.height / 2;
    return (GI_MIN(x, across) + 1 + GI_MIN(in->width - 1 - x, across)) *
           (GI_MIN(y, down) + 1 + GI_MIN(in->height - 1 - y, down));
}

/* The middle values of a window, and the input pixel at its centre. */
struct gi_middle {
    int used;
    float low, high; /* those of rank (used - 1) / 2 and used / 2; anything if none is used */
    float own;
};

GI_SHARED float gi_median_result(const struct gi_median_args *args, const struct gi_plane *in,
                                 int x, int y, struct gi_middle middle)
{
    if (middle.used == 0)
        return gi_nan();
    float median = middle.used & 1 ? middle.low : (float)(((double)middle.low + middle.high) / 2);
    if (args->despeckles)
        return gi_despeckled(args, middle.own, median);
    if (args->window.nan == GI_NAN_PROPAGATE)
        return middle.used < gi_median_area(&args->window, in, x, y) ? gi_nan() : median;
    return args->window.nan == GI_NAN_OMIT && middle.own != middle.own ? gi_nan() : median;
}

GI_END_C

#endif

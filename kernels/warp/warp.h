/* Resamples a frame through an affine map.
 *
 * A source position is a term for the output column plus a term for the output row. Each term is
 * rounded to 2^-24 pixel, so a position that should be whole is whole, however large the frame.
 * Each row of taps is interpolated across, and those results down: see interpolate.h. */
#ifndef GI_KERNELS_WARP_WARP_H
#define GI_KERNELS_WARP_WARP_H

#include <math.h>

#include "kernels/resample/filter.h"
#include "kernels/window/window.h"

GI_BEGIN_C

enum { GI_WARP_FRACTION_BITS = 24, GI_WARP_ONE = 1 << GI_WARP_FRACTION_BITS };

/* The keys that warp, rotate and register have in common. */
struct gi_sampling {
    int filter; /* enum gi_filter */
    int border; /* enum gi_border, up to GI_BORDER_CONSTANT */
    struct gi_optional fill;
    bool has_fill;
};

struct gi_warp_args {
    struct gi_sampling sampling;
    struct gi_affine map; /* from output to input, with pixel centres at whole numbers */
    struct gi_size size;  /* of the output; a side of 0 is the input's */
    /* If set, the coordinates of `map` count from the centres of the two frames. */
    bool is_centred;
    bool expands; /* the output is as large as the turned frame, and `size` is not used */
};

/* The arguments, resolved for one input size. */
struct gi_warp {
    struct gi_affine map;
    int filter, border;
    float fill;
};

struct gi_warp gi_warp_of(const struct gi_warp_args *args, struct gi_size in);

/* Fixed-point, with GI_WARP_FRACTION_BITS. */
struct gi_warp_position {
    int64_t x, y;
};

GI_SHARED struct gi_warp_position gi_warp_column_term(const struct gi_warp *warp, int x)
{
    struct gi_warp_position term = { llrint(warp->map.xx * x * GI_WARP_ONE),
                                     llrint(warp->map.yx * x * GI_WARP_ONE) };
    return term;
}

/* For `nearest` it includes half a pixel, so that the floor of a position is the nearest pixel. */
GI_SHARED struct gi_warp_position gi_warp_row_term(const struct gi_warp *warp, int y)
{
    int half = warp->filter == GI_FILTER_NEAREST ? GI_WARP_ONE / 2 : 0;
    struct gi_warp_position term = {
        llrint((warp->map.xy * y + warp->map.x0) * GI_WARP_ONE) + half,
        llrint((warp->map.yy * y + warp->map.y0) * GI_WARP_ONE) + half,
    };
    return term;
}

static inline struct gi_warp_position gi_warp_position_at(const struct gi_warp *warp, int x, int y)
{
    struct gi_warp_position column = gi_warp_column_term(warp, x), row = gi_warp_row_term(warp, y);
    struct gi_warp_position sum = { column.x + row.x, column.y + row.y };
    return sum;
}

GI_SHARED int gi_warp_whole(int64_t position)
{
    return (int)(position >> GI_WARP_FRACTION_BITS);
}

GI_SHARED int gi_warp_fraction(int64_t position)
{
    return (int)(position & (GI_WARP_ONE - 1));
}

/* Along one axis. */
GI_SHARED int gi_warp_taps(int filter)
{
    return filter == GI_FILTER_NEAREST ? 1 : 2 * gi_filter_reach(filter);
}

/* How many taps come before the pixel at the floor of the position. */
GI_SHARED int gi_warp_lead(int filter)
{
    return gi_filter_reach(filter) - 1;
}

extern const struct gi_kernel gi_warp_kernel;
GI_DECLARE_PATHS(gi_warp);

struct gi_problem gi_sampling_check(const struct gi_sampling *sampling);

extern const char *const gi_sampling_border_names[];
extern const struct gi_refusal gi_sampling_border_refusals[];

/* For args that start with a struct gi_sampling. */
/* clang-format off */
#define GI_SAMPLING_PARAMS                                                                        \
    GI_FILTER_PARAM(struct gi_sampling),                                                          \
    { .name = "border", .type = GI_PARAM_CHOICE, .offset = offsetof(struct gi_sampling, border),  \
      .choices = gi_sampling_border_names, .refusals = gi_sampling_border_refusals,               \
      .default_value = "constant", .help = "what lies outside the frame" },                       \
    { .name = "fill", .type = GI_PARAM_OPTIONAL, .offset = offsetof(struct gi_sampling, fill),    \
      .has_given = true, .given_offset = offsetof(struct gi_sampling, has_fill),                  \
      .default_value = "nan", .help = "the value outside, for border = constant" }
/* clang-format on */

GI_END_C

#endif

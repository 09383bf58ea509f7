/* The population standard deviation of a window. Its args are a struct gi_window.
 *
 * Its order of operations is fixed, in float64. Each column's pixels are merged into a group, from
 * the top, and then the columns' groups, from the left. A merge measures from its first member, so
 * an offset costs no accuracy, and a flat window gives exactly 0. That member also keeps the
 * scatter above 1/count of the squares it is taken from, far above their rounding, so it is never
 * negative.
 *
 * A NaN that is not left out gives NaN, and so does an Inf, a window with no pixel used, and one
 * whose own pixel is NaN under `omit`. */
#ifndef GI_KERNELS_DEVIATION_DEVIATION_H
#define GI_KERNELS_DEVIATION_DEVIATION_H

#include <math.h>

#include "kernels/window/window.h"

GI_BEGIN_C

enum { GI_DEVIATION_MAX_SIZE = 1023 };

/* Some pixels. The scatter is the sum of their squared distances from their mean. */
struct gi_group {
    double count, mean, scatter;
};

/* Groups being merged; it starts as zeros. The sums are of their means' distances from `pivot`. */
struct gi_merge {
    double count, pivot, sum, squares, scatter;
};

/* For a group that is not empty, once the merge has its pivot. */
GI_SHARED void gi_merge_add(struct gi_merge *merge, struct gi_group group)
{
    double distance = group.mean - merge->pivot, weighted = group.count * distance;
    merge->count += group.count;
    merge->sum += weighted;
    merge->squares += weighted * distance;
    merge->scatter += group.scatter;
}

GI_SHARED void gi_merge_take(struct gi_merge *merge, struct gi_group group)
{
    if (merge->count == 0)
        merge->pivot = group.mean;
    if (group.count != 0)
        gi_merge_add(merge, group);
}

/* `inverse_count` is 1 / count, which the fast paths precompute. */
GI_SHARED struct gi_group gi_merged(const struct gi_merge *merge, double inverse_count)
{
    double shift = merge->sum * inverse_count;
    struct gi_group group = { merge->count, merge->pivot + shift,
                              merge->scatter + (merge->squares - merge->sum * shift) };
    return group;
}

GI_SHARED float gi_merged_deviation(const struct gi_merge *merge, double inverse_count)
{
    return (float)sqrt(gi_merged(merge, inverse_count).scatter * inverse_count);
}

/* Whether every window uses all of its pixels. */
static inline bool gi_deviation_is_whole(const struct gi_window *window)
{
    return window->nan == GI_NAN_PROPAGATE && window->border != GI_BORDER_SHRINK;
}

/* The vector path's lines before its ring of input rows: the strip's own, and three of float64. */
enum { GI_DEVIATION_LINES = 1 + 3 * 2 };

extern const struct gi_kernel gi_deviation_kernel;
GI_DECLARE_PATHS(gi_deviation);

GI_END_C

#endif

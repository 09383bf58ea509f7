/* Consecutive results of `rolling` in one launch, from the frames that their windows cover.
 *
 * Each result has the bits that running.h or order.h gives for its window alone. The vector path
 * slides from one window to the next instead. */
#ifndef GI_KERNELS_STACK_ROLLING_H
#define GI_KERNELS_STACK_ROLLING_H

#include "kernels/stack/stack.h"

GI_BEGIN_C

extern const struct gi_kernel gi_rolling_kernel;
GI_DECLARE_PATHS(gi_rolling);

/* The gathered frames that one result combines. */
GI_SHARED struct gi_span gi_rolling_window(int first_window, int size, int depth, int result)
{
    int first = GI_MAX(first_window + result, 0);
    struct gi_span window = { first, GI_MIN(first_window + result + size, depth) - first };
    return window;
}

/* The call for gi_order_kernel that gives one result. */
struct gi_call gi_rolling_part(const struct gi_call *call, int result);

GI_END_C

#endif

/* Sums or means of blocks that do not overlap.
 *
 * In float64 and from -0: each column of a block is summed from the top down, and those sums from
 * left to right. A mean divides by the count, and the result is rounded to float32.
 * A NaN that is left out adds nothing, and a block with nothing else is NaN. */
#ifndef GI_KERNELS_GEOMETRY_BIN_H
#define GI_KERNELS_GEOMETRY_BIN_H

#include "kernels/window/window.h"

GI_BEGIN_C

enum gi_bin_method { GI_BIN_MEAN, GI_BIN_SUM };

struct gi_bin_args {
    struct gi_size size;
    int method; /* enum gi_bin_method */
    int nan;    /* GI_NAN_PROPAGATE or GI_NAN_OMIT */
};

extern const struct gi_kernel gi_bin_kernel;
GI_DECLARE_PATHS(gi_bin);

/* Of a block of which `used` pixels were summed. */
GI_SHARED float gi_bin_result(int method, double sum, int used)
{
    return used == 0 ? gi_nan() : (float)(method == GI_BIN_MEAN ? sum / used : sum);
}

/* For a block that leaves no pixel out. */
static inline int gi_bin_divisor(const struct gi_bin_args *args)
{
    return args->method == GI_BIN_MEAN ? args->size.width * args->size.height : 1;
}

GI_END_C

#endif

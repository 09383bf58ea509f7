/* Sums or means of blocks that do not overlap.
 *
 * In float64 and from -0: each column of a block is summed from the top down, and those sums from
 * left to right. A mean divides by the count, and the result is rounded to float32. */
#ifndef GI_KERNELS_GEOMETRY_BIN_H
#define GI_KERNELS_GEOMETRY_BIN_H

#include "kernels/kernel.h"

GI_BEGIN_C

enum gi_bin_method { GI_BIN_MEAN, GI_BIN_SUM };

struct gi_bin_args {
    struct gi_size size;
    int method; /* enum gi_bin_method */
};

extern const struct gi_kernel gi_bin_kernel;
GI_DECLARE_PATHS(gi_bin);

static inline int gi_bin_divisor(const struct gi_bin_args *args)
{
    return args->method == GI_BIN_MEAN ? args->size.width * args->size.height : 1;
}

GI_END_C

#endif

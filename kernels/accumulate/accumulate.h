/* total + weight * frame in float64, the product rounded before the sum. in[0] is the total. */
#ifndef GI_KERNELS_ACCUMULATE_ACCUMULATE_H
#define GI_KERNELS_ACCUMULATE_ACCUMULATE_H

#include "kernels/op.h"

GI_BEGIN_C

struct gi_accumulate_args {
    struct gi_operand into;
    double weight;
};

extern const struct gi_kernel gi_accumulate_kernel;
GI_DECLARE_PATHS(gi_accumulate);

GI_END_C

#endif

/* The float32 sum of two planes. It takes no args. */
#ifndef GI_KERNELS_POINTWISE_ADD_H
#define GI_KERNELS_POINTWISE_ADD_H

#include "kernels/kernel.h"

GI_BEGIN_C

extern const struct gi_kernel gi_add_kernel;
GI_DECLARE_PATHS(gi_add);

GI_END_C

#endif

#include "kernels/op.h"

/* clang-format off */
#define EACH_OP(OP) \
    OP(load) \
    OP(save) \
    OP(add) \
    OP(subtract) \
    OP(multiply) \
    OP(divide) \
    OP(expr) \
    OP(accumulate) \
    OP(flatfield) \
    OP(boxcar) \
    OP(gaussian) \
    OP(convolve) \
    OP(median) \
    OP(minimum) \
    OP(maximum) \
    OP(deviation) \
    OP(gradient) \
    OP(despeckle) \
    OP(deconvolve) \
    OP(stack) \
    OP(rolling) \
    OP(select) \
    OP(crop) \
    OP(flip) \
    OP(transpose) \
    OP(rotate) \
    OP(bin) \
    OP(resize) \
    OP(shift) \
    OP(register) \
    OP(warp) \
    OP(debayer) \
    OP(channel) \
    OP(merge) \
    OP(montage) \
    OP(threshold) \
    OP(label) \
    OP(distance) \
    OP(measure) \
    OP(stats) \
    OP(histogram)
/* clang-format on */

#define DECLARE(name) extern const struct gi_op gi_op_##name;
#define LIST(name) &gi_op_##name,

EACH_OP(DECLARE)

const struct gi_op *const gi_ops[] = { EACH_OP(LIST) NULL };

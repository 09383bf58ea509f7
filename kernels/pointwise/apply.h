/* What each opcode gives for one pixel. This is the specification, and the GPU runs it too. */
#ifndef GI_KERNELS_POINTWISE_APPLY_H
#define GI_KERNELS_POINTWISE_APPLY_H

#include <math.h>

#include "kernels/pointwise/elementary.h"
#include "kernels/pointwise/opcode.h"

/* OR-ing the bits keeps a NaN, and orders -0 below +0. */
GI_SHARED float gi_lesser(float a, float b)
{
    return a < b ? a : b < a ? b : gi_float_from_bits(gi_float_bits(a) | gi_float_bits(b));
}

GI_SHARED float gi_greater(float a, float b)
{
    return -gi_lesser(-a, -b);
}

/* clang-format off */

/* A NaN is unequal to zero, and so true. */
GI_SHARED float gi_simple_apply(enum gi_opcode opcode, float a, float b, float c)
{
    switch (opcode) {
    case GI_OP_ADD:           return a + b;
    case GI_OP_SUBTRACT:      return a - b;
    case GI_OP_MULTIPLY:      return a * b;
    case GI_OP_DIVIDE:        return a / b;
    case GI_OP_NEGATE:        return -a;
    case GI_OP_ABS:           return fabsf(a);
    case GI_OP_SQRT:          return sqrtf(a);
    case GI_OP_FLOOR:         return floorf(a);
    case GI_OP_CEIL:          return ceilf(a);
    case GI_OP_ROUND:         return rintf(a);
    case GI_OP_MIN:           return gi_lesser(a, b);
    case GI_OP_MAX:           return gi_greater(a, b);
    case GI_OP_CLAMP:         return gi_lesser(gi_greater(a, b), c);
    case GI_OP_LESS:          return a < b;
    case GI_OP_LESS_EQUAL:    return a <= b;
    case GI_OP_GREATER:       return a > b;
    case GI_OP_GREATER_EQUAL: return a >= b;
    case GI_OP_EQUAL:         return a == b;
    case GI_OP_NOT_EQUAL:     return a != b;
    case GI_OP_AND:           return a != 0 && b != 0;
    case GI_OP_OR:            return a != 0 || b != 0;
    case GI_OP_NOT:           return a == 0;
    case GI_OP_WHERE:         return a != 0 ? b : c;
    case GI_OP_ISNAN:         return a != a;
    default:                  return fabsf(a) < INFINITY;
    }
}

/* clang-format on */

GI_SHARED float gi_elementary_apply(enum gi_opcode opcode, float a, float b, float c)
{
    return opcode == GI_OP_LOG ? gi_log(a) : (float)gi_f64_apply(opcode, a, b, c);
}

/* For any opcode except the position ops. */
GI_SHARED float gi_opcode_apply(enum gi_opcode opcode, float a, float b, float c)
{
    return gi_opcode_is_elementary(opcode) ? gi_elementary_apply(opcode, a, b, c)
                                           : gi_simple_apply(opcode, a, b, c);
}

#endif

/* The float32 operations that pointwise steps are made of. apply.h says what each gives. */
#ifndef GI_KERNELS_POINTWISE_OPCODE_H
#define GI_KERNELS_POINTWISE_OPCODE_H

#include "kernels/common.h"

/* Each entry is a name, a number of operands, and rough nanoseconds for a sample on one core. */
/* clang-format off */

/* Those that take a few machine instructions. */
#define GI_EACH_SIMPLE_OPCODE(OP) \
    OP(ADD, 2, 0.05) \
    OP(SUBTRACT, 2, 0.05) \
    OP(MULTIPLY, 2, 0.05) \
    OP(DIVIDE, 2, 0.2) \
    OP(NEGATE, 1, 0.05) \
    OP(ABS, 1, 0.05) \
    OP(SQRT, 1, 0.25) \
    OP(FLOOR, 1, 0.2) \
    OP(CEIL, 1, 0.2) \
    OP(ROUND, 1, 0.15) \
    OP(MIN, 2, 0.1) \
    OP(MAX, 2, 0.15) \
    OP(CLAMP, 3, 0.25) \
    OP(LESS, 2, 0.05) \
    OP(LESS_EQUAL, 2, 0.05) \
    OP(GREATER, 2, 0.05) \
    OP(GREATER_EQUAL, 2, 0.05) \
    OP(EQUAL, 2, 0.05) \
    OP(NOT_EQUAL, 2, 0.05) \
    OP(AND, 2, 0.1) \
    OP(OR, 2, 0.1) \
    OP(NOT, 1, 0.05) \
    OP(WHERE, 3, 0.1) \
    OP(ISNAN, 1, 0.05) \
    OP(ISFINITE, 1, 0.05)

/* Those of elementary.h. */
#define GI_EACH_ELEMENTARY_OPCODE(OP) \
    OP(EXP, 1, 2) \
    OP(LOG, 1, 1) \
    OP(LOG2, 1, 2) \
    OP(LOG10, 1, 2) \
    OP(POW, 2, 6) \
    OP(SIN, 1, 3) \
    OP(COS, 1, 3) \
    OP(ATAN2, 2, 4) \
    OP(TAN, 1, 5) \
    OP(ASIN, 1, 5) \
    OP(ACOS, 1, 5) \
    OP(ATAN, 1, 4) \
    OP(ASINH, 1, 3) \
    OP(HYPOT, 2, 1) \
    OP(REMAINDER, 2, 1.5) \
    OP(BIT, 2, 2) \
    OP(BITS, 3, 2)

/* Ops that give the pixel's position. Their operand supplies only the size and the frames. */
#define GI_EACH_PLACE_OPCODE(OP) \
    OP(X, 1, 0.05) \
    OP(Y, 1, 0.05) \
    OP(WIDTH, 1, 0.05) \
    OP(HEIGHT, 1, 0.05) \
    OP(INDEX, 1, 0.05)

#define GI_EACH_OPCODE(OP) \
    GI_EACH_SIMPLE_OPCODE(OP) GI_EACH_ELEMENTARY_OPCODE(OP) GI_EACH_PLACE_OPCODE(OP)

#define GI_OPCODE_NAME(name, operands, cost) GI_OP_##name,
#define GI_OPCODE_OPERANDS(name, operands, cost) operands,

enum gi_opcode { GI_EACH_OPCODE(GI_OPCODE_NAME) GI_OPCODES };
/* clang-format on */

enum {
    GI_MAX_OPERANDS = 3,
    GI_FIELD_BITS = 32, /* that BIT and BITS can read */
};

static inline int gi_opcode_operands(enum gi_opcode opcode)
{
    static const uint8_t counts[] = { GI_EACH_OPCODE(GI_OPCODE_OPERANDS) };
    return counts[opcode];
}

GI_SHARED bool gi_opcode_is_place(enum gi_opcode opcode)
{
    return opcode >= GI_OP_X;
}

GI_SHARED bool gi_opcode_is_elementary(enum gi_opcode opcode)
{
    return opcode >= GI_OP_EXP && !gi_opcode_is_place(opcode);
}

GI_SHARED float gi_place_apply(enum gi_opcode opcode, int x, int y, struct gi_size size,
                               int64_t index)
{
    switch (opcode) {
    case GI_OP_X:
        return (float)x;
    case GI_OP_Y:
        return (float)y;
    case GI_OP_WIDTH:
        return (float)size.width;
    case GI_OP_HEIGHT:
        return (float)size.height;
    default:
        return (float)index;
    }
}

#endif

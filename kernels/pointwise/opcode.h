/* The float32 operations that pointwise steps are made of. */
#ifndef GI_KERNELS_POINTWISE_OPCODE_H
#define GI_KERNELS_POINTWISE_OPCODE_H

#include "kernels/common.h"

enum gi_opcode {
    GI_OP_ADD,
    GI_OPCODES,
};

enum { GI_MAX_OPERANDS = 3 };

GI_SHARED int gi_opcode_operands(enum gi_opcode opcode)
{
    (void)opcode;
    return 2;
}

GI_SHARED float gi_opcode_apply(enum gi_opcode opcode, float a, float b, float c)
{
    (void)opcode, (void)c;
    return a + b;
}

#endif

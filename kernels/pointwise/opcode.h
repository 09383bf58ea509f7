/* The float32 operations that pointwise steps are made of. */
#ifndef GI_KERNELS_POINTWISE_OPCODE_H
#define GI_KERNELS_POINTWISE_OPCODE_H

#include "kernels/common.h"

enum gi_opcode {
    GI_OP_COPY,
    GI_OP_ADD,
    GI_OPCODES,
};

GI_SHARED int gi_opcode_operands(enum gi_opcode opcode)
{
    return opcode == GI_OP_COPY ? 1 : 2;
}

#endif

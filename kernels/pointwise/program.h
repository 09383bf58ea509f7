/* Pointwise steps fused into one small register program. The last op gives the pixel. */
#ifndef GI_KERNELS_POINTWISE_PROGRAM_H
#define GI_KERNELS_POINTWISE_PROGRAM_H

#include "kernels/kernel.h"
#include "kernels/pointwise/opcode.h"

GI_BEGIN_C

enum {
    GI_PROGRAM_LENGTH = 64,
    GI_PROGRAM_CONSTANTS = 16,
    GI_PROGRAM_TEMPORARIES = 8,

    /* Registers are the call's inputs, then the temporaries, then the constants. */
    GI_FIRST_TEMPORARY = GI_MAX_INPUTS,
    GI_FIRST_CONSTANT = GI_FIRST_TEMPORARY + GI_PROGRAM_TEMPORARIES,
    GI_PROGRAM_REGISTERS = GI_FIRST_CONSTANT + GI_PROGRAM_CONSTANTS,
};

struct gi_program_op {
    uint8_t opcode;
    uint8_t to;                    /* a temporary */
    uint8_t from[GI_MAX_OPERANDS]; /* unused operands still name an initialized register */
};

struct gi_program {
    struct gi_program_op code[GI_PROGRAM_LENGTH];
    float constants[GI_PROGRAM_CONSTANTS];
    int length, constant_count;
    unsigned uint16_inputs; /* bit i: input i holds uint16 samples, which only the host takes */
};

extern const struct gi_kernel gi_program_kernel;
GI_DECLARE_PATHS(gi_program);

GI_END_C

#endif

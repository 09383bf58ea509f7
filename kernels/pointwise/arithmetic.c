/* The operations that apply one opcode to their operands from left to right. */
#include "kernels/op.h"

static gi_value chain(enum gi_opcode opcode, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    gi_value result = in[0];
    for (int i = 1; i < in_count; i++)
        result = builder->pointwise(builder, opcode, (gi_value[]){ result, in[i] });
    return result;
}

#define DEFINE_LOWER(name, opcode)                                           \
    static gi_value name(const void *args, const gi_value *in, int in_count, \
                         struct gi_builder *builder)                         \
    {                                                                        \
        (void)args;                                                          \
        return chain(opcode, in, in_count, builder);                         \
    }

DEFINE_LOWER(lower_add, GI_OP_ADD)
DEFINE_LOWER(lower_subtract, GI_OP_SUBTRACT)
DEFINE_LOWER(lower_multiply, GI_OP_MULTIPLY)
DEFINE_LOWER(lower_divide, GI_OP_DIVIDE)

const struct gi_op gi_op_add = {
    .name = "add",
    .summary = "Adds images and numbers from left to right, in float32.",
    .example = "[sum]\nop = add\nin = left, right, 100\n",
    .min_inputs = 2,
    .max_inputs = GI_ANY_COUNT,
    .takes_numbers = true,
    .lower = lower_add,
};

const struct gi_op gi_op_subtract = {
    .name = "subtract",
    .summary = "Takes the second image or number from the first, in float32.",
    .example = "[signal]\nop = subtract\nin = raw, dark\n",
    .min_inputs = 2,
    .max_inputs = 2,
    .takes_numbers = true,
    .lower = lower_subtract,
};

const struct gi_op gi_op_multiply = {
    .name = "multiply",
    .summary = "Multiplies images and numbers from left to right, in float32.",
    .example = "[masked]\nop = multiply\nin = raw, mask, 0.5\n",
    .min_inputs = 2,
    .max_inputs = GI_ANY_COUNT,
    .takes_numbers = true,
    .lower = lower_multiply,
};

const struct gi_op gi_op_divide = {
    .name = "divide",
    .summary = "Divides the first image or number by the second, in float32.",
    .example = "[ratio]\nop = divide\nin = signal, gain\n",
    .min_inputs = 2,
    .max_inputs = 2,
    .takes_numbers = true,
    .lower = lower_divide,
};

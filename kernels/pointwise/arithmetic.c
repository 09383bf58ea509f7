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

static gi_value lower_add(const void *args, const gi_value *in, int in_count,
                          struct gi_builder *builder)
{
    (void)args;
    return chain(GI_OP_ADD, in, in_count, builder);
}

const struct gi_op gi_op_add = {
    .name = "add",
    .summary = "Adds images and numbers from left to right, in float32.",
    .example = "[sum]\nop = add\nin = left, right, 100\n",
    .min_inputs = 2,
    .max_inputs = GI_ANY_COUNT,
    .takes_numbers = true,
    .lower = lower_add,
};

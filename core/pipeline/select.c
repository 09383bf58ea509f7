/* The operation `select`. The graph does its work. */
#include "kernels/pointwise/formula.h"

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    (void)in_count;
    return builder->select(builder, in[0], args);
}

static const struct gi_param params[] = {
    { .name = "where",
      .type = GI_PARAM_CONDITION,
      .required = true,
      .not_hashed = true,
      .help = "a formula over the frames' fields, in float64; text goes in quotes" },
    { 0 },
};

const struct gi_op gi_op_select = {
    .name = "select",
    .summary = "Keeps the frames whose fields meet a condition.",
    .example = "[select]\nwhere = index % 2 == 0 && stem != \"dark\"\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct gi_formula),
    .lower = lower,
};

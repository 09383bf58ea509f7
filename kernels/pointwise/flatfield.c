#include "kernels/op.h"

struct flatfield_args {
    struct gi_operand dark, flat, flat_dark;
    double floor;
    bool has_floor, normalize, log;
};

#define AT(field) offsetof(struct flatfield_args, field)

static const struct gi_param params[] = {
    { .name = "dark",
      .type = GI_PARAM_IMAGE,
      .offset = AT(dark),
      .required = true,
      .help = "what the detector gives without light" },
    { .name = "flat",
      .type = GI_PARAM_IMAGE,
      .offset = AT(flat),
      .required = true,
      .help = "what it gives without a sample" },
    { .name = "flat_dark",
      .type = GI_PARAM_IMAGE,
      .offset = AT(flat_dark),
      .help = "the flat's own dark; by default dark" },
    { .name = "floor",
      .type = GI_PARAM_NUMBER,
      .offset = AT(floor),
      .has_given = true,
      .given_offset = AT(has_floor),
      .help = "the least that the divisor may be" },
    { .name = "normalize",
      .type = GI_PARAM_BOOL,
      .offset = AT(normalize),
      .default_value = "false",
      .help = "multiply by the divisor's mean, which keeps the detector's units" },
    { .name = "log",
      .type = GI_PARAM_BOOL,
      .offset = AT(log),
      .default_value = "false",
      .help = "take the negative logarithm" },
    { 0 },
};

static gi_value apply(struct gi_builder *builder, enum gi_opcode opcode, gi_value a, gi_value b)
{
    return builder->pointwise(builder, opcode, (gi_value[]){ a, b });
}

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    (void)in_count;
    const struct flatfield_args *keys = args;
    gi_value dark = builder->operand(builder, keys->dark);
    gi_value flat_dark = keys->flat_dark.kind ? builder->operand(builder, keys->flat_dark) : dark;
    gi_value divisor =
        apply(builder, GI_OP_SUBTRACT, builder->operand(builder, keys->flat), flat_dark);
    struct gi_operand floor = { .kind = GI_OPERAND_NUMBER, .number = (float)keys->floor };
    if (keys->has_floor)
        divisor = apply(builder, GI_OP_MAX, divisor, builder->operand(builder, floor));
    gi_value result =
        apply(builder, GI_OP_DIVIDE, apply(builder, GI_OP_SUBTRACT, in[0], dark), divisor);
    if (keys->normalize)
        result =
            apply(builder, GI_OP_MULTIPLY, result,
                  builder->measure(builder, (struct gi_measure){ .statistic = GI_STATISTIC_MEAN },
                                   divisor));
    if (keys->log)
        result = apply(builder, GI_OP_NEGATE, apply(builder, GI_OP_LOG, result, GI_NO_VALUE),
                       GI_NO_VALUE);
    return result;
}

const struct gi_op gi_op_flatfield = {
    .name = "flatfield",
    .summary = "Corrects for a detector: (in - dark) / (flat - flat_dark).",
    .example =
        "[corrected]\nop = flatfield\nin = raw\ndark = dark\nflat = flat\nfloor = 1\nlog = true\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct flatfield_args),
    .lower = lower,
};

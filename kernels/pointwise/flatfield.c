#include "kernels/op.h"

struct flatfield_args {
    struct gi_operand dark, flat, flat_dark;
    double floor, min_transmission;
    bool has_floor, has_min_transmission, normalize, log;
};

#define AT(field) offsetof(struct flatfield_args, field)

static const struct gi_param params[] = {
    { .name = "dark",
      .type = GI_PARAM_IMAGE,
      .offset = AT(dark),
      .takes_number = true,
      .help = "what the detector gives without light: an image or a number; by default 0" },
    { .name = "flat",
      .type = GI_PARAM_IMAGE,
      .offset = AT(flat),
      .required = true,
      .help = "what it gives without a sample" },
    { .name = "flat_dark",
      .type = GI_PARAM_IMAGE,
      .offset = AT(flat_dark),
      .takes_number = true,
      .help = "the flat's own dark, likewise; by default dark" },
    { .name = "floor",
      .type = GI_PARAM_NUMBER,
      .offset = AT(floor),
      .has_given = true,
      .given_offset = AT(has_floor),
      .help = "the least that the divisor may be" },
    { .name = "min_transmission",
      .type = GI_PARAM_NUMBER,
      .offset = AT(min_transmission),
      .has_given = true,
      .given_offset = AT(has_min_transmission),
      .help = "the least that the quotient may be, which keeps its logarithm finite" },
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

static gi_value at_least(struct gi_builder *builder, gi_value value, double bound)
{
    struct gi_operand number = { .kind = GI_OPERAND_NUMBER, .number = (float)bound };
    return apply(builder, GI_OP_MAX, value, builder->operand(builder, number));
}

/* `dark` may be GI_NO_VALUE. */
static gi_value less_dark(struct gi_builder *builder, gi_value value, gi_value dark)
{
    return dark == GI_NO_VALUE ? value : apply(builder, GI_OP_SUBTRACT, value, dark);
}

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    (void)in_count;
    const struct flatfield_args *keys = args;
    gi_value dark = builder->operand(builder, keys->dark);
    gi_value flat_dark = keys->flat_dark.kind ? builder->operand(builder, keys->flat_dark) : dark;
    gi_value divisor = less_dark(builder, builder->operand(builder, keys->flat), flat_dark);
    if (keys->has_floor)
        divisor = at_least(builder, divisor, keys->floor);
    gi_value result = apply(builder, GI_OP_DIVIDE, less_dark(builder, in[0], dark), divisor);
    if (keys->has_min_transmission)
        result = at_least(builder, result, keys->min_transmission);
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

static struct gi_problem check(const void *args)
{
    const struct flatfield_args *keys = args;
    if (keys->has_min_transmission && keys->log && !((float)keys->min_transmission > 0))
        return (struct gi_problem){ "min_transmission",
                                    "min_transmission must be above 0 under log" };
    return (struct gi_problem){ 0 };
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
    .check = check,
    .lower = lower,
};

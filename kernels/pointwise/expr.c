#include "kernels/pointwise/formula.h"

/* The first series among the terms whose kind has a bit in `kinds`, or else the first image. */
static gi_value leading_image(const struct gi_formula *formula, unsigned kinds,
                              struct gi_builder *builder)
{
    gi_value first = GI_NO_VALUE;
    for (int i = 0; i < formula->term_count; i++) {
        if (!(kinds >> formula->terms[i].kind & 1) ||
            formula->terms[i].operand.kind != GI_OPERAND_IMAGE)
            continue;
        gi_value image = builder->operand(builder, formula->terms[i].operand);
        if (builder->is_series(builder, image))
            return image;
        if (first == GI_NO_VALUE)
            first = image;
    }
    return first;
}

static gi_value one(struct gi_builder *builder)
{
    return builder->operand(builder, (struct gi_operand){ .kind = GI_OPERAND_NUMBER, .number = 1 });
}

/* `value`, broadcast to the size and the frames of `other`. */
static gi_value broadcast(struct gi_builder *builder, gi_value value, gi_value other)
{
    return builder->pointwise(builder, GI_OP_WHERE, (gi_value[]){ one(builder), value, other });
}

/* The image whose size and frames the result has. An image that is only measured may differ in
 * size. */
static gi_value find_leader(const struct gi_formula *formula, struct gi_builder *builder)
{
    gi_value pixels = leading_image(formula, 1U << GI_TERM_OPERAND, builder);
    gi_value measured =
        leading_image(formula, 1U << GI_TERM_STATISTIC | 1U << GI_TERM_MAD, builder);
    gi_value described = leading_image(formula, 1U << GI_TERM_FIELD, builder);
    if (measured == GI_NO_VALUE ||
        (described != GI_NO_VALUE && builder->is_series(builder, described)))
        measured = described;
    if (pixels == GI_NO_VALUE)
        return measured;
    if (measured == GI_NO_VALUE || builder->is_series(builder, pixels) ||
        !builder->is_series(builder, measured))
        return pixels;
    return broadcast(builder, pixels, builder->field(builder, measured, "index"));
}

static gi_value measure_mad(struct gi_builder *builder, struct gi_measure median, gi_value image)
{
    gi_value sides[] = { image, builder->measure(builder, median, image) };
    gi_value deviation = builder->pointwise(builder, GI_OP_SUBTRACT, sides);
    return builder->measure(builder, median, builder->pointwise(builder, GI_OP_ABS, &deviation));
}

static gi_value evaluate(const struct gi_formula *formula, gi_value leader,
                         struct gi_builder *builder)
{
    gi_value stack[GI_FORMULA_STACK] = { 0 }, *top = stack;
    for (int i = 0; i < formula->term_count; i++, top++) {
        const struct gi_term *term = &formula->terms[i];
        if (term->kind == GI_TERM_OPERAND) {
            *top = builder->operand(builder, term->operand);
        } else if (term->kind == GI_TERM_PLACE) {
            *top = builder->pointwise(builder, term->opcode, &leader);
        } else if (term->kind == GI_TERM_STATISTIC) {
            gi_value image = builder->operand(builder, term->operand);
            *top = broadcast(builder, builder->measure(builder, term->measure, image), leader);
        } else if (term->kind == GI_TERM_MAD) {
            gi_value image = builder->operand(builder, term->operand);
            *top = broadcast(builder, measure_mad(builder, term->measure, image), leader);
        } else if (term->kind == GI_TERM_FIELD) {
            gi_value image = builder->operand(builder, term->operand);
            *top = broadcast(builder, builder->field(builder, image, term->text), leader);
        } else {
            top -= gi_opcode_operands(term->opcode);
            *top = builder->pointwise(builder, term->opcode, top);
        }
    }
    return stack[0];
}

static bool is_constant(const struct gi_formula *formula)
{
    for (int i = 0; i < formula->term_count; i++)
        if (formula->terms[i].kind == GI_TERM_PLACE ||
            formula->terms[i].operand.kind == GI_OPERAND_IMAGE)
            return false;
    return true;
}

/* The step has an `in` only if the formula names no image. */
static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    const struct gi_formula *formula = args;
    gi_value leader = in_count > 0 ? in[0] : find_leader(formula, builder);
    gi_value result = evaluate(formula, leader, builder);
    if (is_constant(formula)) /* a number has no frames of its own */
        return broadcast(builder, result, leader);
    if (result == leader) /* a bare name still makes a new float32 image */
        return builder->pointwise(builder, GI_OP_MULTIPLY, (gi_value[]){ result, one(builder) });
    return result;
}

static const struct gi_param params[] = {
    { .name = "expr",
      .type = GI_PARAM_FORMULA,
      .required = true,
      .help = "a formula over image names; only one that names no image takes its shape from in" },
    { 0 },
};

const struct gi_op gi_op_expr = {
    .name = "expr",
    .summary = "Works out a formula for each pixel, in float32.",
    .example = "[corrected]\nop = expr\nexpr = -log(max((raw - dark) / gain, 1e-6))\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct gi_formula),
    .lower = lower,
};

#include "core/graph/condition.h"

#include "core/base/memory.h"
#include "core/graph/fields.h"
#include "kernels/pointwise/apply.h"

static double floored_remainder(double a, double b)
{
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static double read_bits(double a, double low, double count)
{
    if (a != floor(a) || low != floor(low) || count != floor(count) || low < 0 || count < 1 ||
        low + count > GI_FIELD_BITS)
        return NAN;
    return floored_remainder(floor(ldexp(a, -(int)low)), ldexp(1, (int)count));
}

static double apply(enum gi_opcode opcode, double a, double b, double c)
{
    switch (opcode) {
    case GI_OP_ADD:
        return a + b;
    case GI_OP_SUBTRACT:
        return a - b;
    case GI_OP_MULTIPLY:
        return a * b;
    case GI_OP_DIVIDE:
        return a / b;
    case GI_OP_POW:
        return pow(a, b);
    case GI_OP_ATAN2:
        return atan2(a, b);
    case GI_OP_HYPOT:
        return hypot(a, b);
    case GI_OP_REMAINDER:
        return floored_remainder(a, b);
    case GI_OP_BIT:
        return read_bits(a, b, 1);
    case GI_OP_BITS:
        return read_bits(a, b, c);
    case GI_OP_NEGATE:
        return -a;
    case GI_OP_MIN:
        return a < b || isnan(a) ? a : b;
    case GI_OP_MAX:
        return a > b || isnan(a) ? a : b;
    case GI_OP_CLAMP:
        return apply(GI_OP_MIN, apply(GI_OP_MAX, a, b, 0), c, 0);
    case GI_OP_WHERE:
        return a != 0 ? b : c;
    case GI_OP_AND:
        return a != 0 && b != 0;
    case GI_OP_OR:
        return a != 0 || b != 0;
    case GI_OP_NOT:
        return a == 0;
    case GI_OP_ISFINITE:
        return isfinite(a);
    default:
        break;
    }
    static double (*const functions[GI_OPCODES])(double) = {
        [GI_OP_ABS] = fabs,    [GI_OP_SQRT] = sqrt, [GI_OP_FLOOR] = floor, [GI_OP_CEIL] = ceil,
        [GI_OP_ROUND] = rint,  [GI_OP_EXP] = exp,   [GI_OP_LOG] = log,     [GI_OP_LOG2] = log2,
        [GI_OP_LOG10] = log10, [GI_OP_SIN] = sin,   [GI_OP_COS] = cos,     [GI_OP_TAN] = tan,
        [GI_OP_ASIN] = asin,   [GI_OP_ACOS] = acos, [GI_OP_ATAN] = atan,   [GI_OP_ASINH] = asinh,
    };
    return functions[opcode] ? functions[opcode](a)
                             : gi_opcode_apply(opcode, (float)a, (float)b, (float)c);
}

static bool is_comparison(enum gi_opcode opcode)
{
    return opcode >= GI_OP_LESS && opcode <= GI_OP_NOT_EQUAL;
}

static bool is_word(struct gi_field_value value)
{
    return value.is_text && isnan(value.number);
}

static bool refuse_text(struct gi_field_value text, struct gi_error *err)
{
    return gi_fail(err, GI_BAD_FILE, "the text \"%.100s\" stands where a number is needed",
                   text.text);
}

/* Leaves the result in in[0]. */
static bool operate(enum gi_opcode opcode, struct gi_field_value *in, struct gi_error *err)
{
    double numbers[GI_MAX_OPERANDS] = { 0 };
    bool orders = is_comparison(opcode) && opcode != GI_OP_EQUAL && opcode != GI_OP_NOT_EQUAL;
    for (int i = 0; i < gi_opcode_operands(opcode); i++) {
        numbers[i] = in[i].number;
        if (is_word(in[i]) && (!is_comparison(opcode) || (orders && !in[1 - i].is_text)))
            return refuse_text(in[i], err);
    }
    double result;
    if (is_comparison(opcode)) {
        bool has_nan =
            (isnan(numbers[0]) && !in[0].is_text) || (isnan(numbers[1]) && !in[1].is_text);
        result =
            gi_opcode_apply(opcode, has_nan ? NAN : (float)gi_field_compare(in[0], in[1]), 0, 0);
    } else {
        result = apply(opcode, numbers[0], numbers[1], numbers[2]);
    }
    *in = (struct gi_field_value){ .number = result };
    return true;
}

struct evaluation {
    const struct gi_graph *graph;
    const struct gi_node *series;
    const struct gi_formula *condition;
    int *fields; /* by term */
    struct gi_field_value *stack;
};

/* A failed frame whose fields are unknown stays in, so that its outputs fail too. */
static bool evaluate(const struct evaluation *evaluation, int position, bool *holds,
                     struct gi_error *err)
{
    struct gi_field_value *top = evaluation->stack;
    *holds = true;
    for (int i = 0; i < evaluation->condition->term_count; i++, top++) {
        const struct gi_term *term = &evaluation->condition->terms[i];
        if (term->kind == GI_TERM_OPERAND) {
            *top = (struct gi_field_value){ term->text, term->number, false };
        } else if (term->kind == GI_TERM_TEXT) {
            *top = gi_field_from_path(term->text);
        } else if (term->kind == GI_TERM_FIELD) {
            *top =
                gi_field_at(evaluation->graph, evaluation->series, position, evaluation->fields[i]);
            if (gi_field_is_absent(*top) || (evaluation->fields[i] == GI_FIELD_INDEX &&
                                             evaluation->series->frames[position].index_unknown))
                return true;
        } else if (!operate(term->opcode, top -= gi_opcode_operands(term->opcode), err)) {
            return false;
        }
    }
    *holds = evaluation->stack->number != 0 && !isnan(evaluation->stack->number);
    return !is_word(*evaluation->stack) || refuse_text(*evaluation->stack, err);
}

/* A field is pinned by FIELD == CONSTANT, alone or among conditions that && joins. */
static gi_field_set find_pinned(const struct evaluation *evaluation)
{
    const struct gi_formula *condition = evaluation->condition;
    struct part {
        gi_field_set field, pinned; /* the field that it is, and those that it pins */
        bool varies;
    } *stack = GI_NEW(struct part, (size_t)condition->term_count), *top = stack;
    for (int i = 0; i < condition->term_count; i++, top++) {
        const struct gi_term *term = &condition->terms[i];
        struct part part = { 0 };
        if (term->kind == GI_TERM_FIELD)
            part = (struct part){ gi_field_bit(evaluation->fields[i]), 0, true };
        if (term->kind == GI_TERM_OPERATION) {
            top -= gi_opcode_operands(term->opcode);
            for (int k = 0; k < gi_opcode_operands(term->opcode); k++)
                part.varies |= top[k].varies;
            if (term->opcode == GI_OP_AND)
                part.pinned = top[0].pinned | top[1].pinned;
            else if (term->opcode == GI_OP_EQUAL && top[0].varies != top[1].varies)
                part.pinned = top[0].field | top[1].field;
        }
        *top = part;
    }
    gi_field_set pinned = stack->pinned;
    free(stack);
    return pinned;
}

static bool pick_frames(const struct evaluation *evaluation, struct gi_selection *selection,
                        struct gi_error *err)
{
    const struct gi_node *series = evaluation->series;
    for (int position = 0; position < series->frame_count; position++) {
        bool holds;
        if (!evaluate(evaluation, position, &holds, err))
            return gi_error_wrap(
                err,
                "%s:", evaluation->graph->inputs->files[series->frames[position].file].image.path);
        if (holds)
            selection->picks[selection->count++] = position;
    }
    selection->pinned = find_pinned(evaluation);
    return selection->count > 0 ||
           gi_fail(err, GI_BAD_FILE, "where keeps none of the %d frame%s of %s",
                   series->frame_count, gi_plural((uint64_t)series->frame_count),
                   gi_node_name(evaluation->graph, series));
}

bool gi_select_frames(struct gi_graph *graph, const struct gi_node *series,
                      const struct gi_formula *condition, struct gi_selection *selection,
                      struct gi_error *err)
{
    size_t terms = (size_t)condition->term_count;
    struct evaluation evaluation = { graph, series, condition, GI_NEW(int, terms),
                                     GI_NEW(struct gi_field_value, terms) };
    *selection = (struct gi_selection){ .picks = gi_graph_own(graph, (size_t)series->frame_count *
                                                                         sizeof(int)) };
    bool ok = true;
    for (size_t i = 0; i < terms && ok; i++)
        if (condition->terms[i].kind == GI_TERM_FIELD)
            ok = (evaluation.fields[i] =
                      gi_require_field(graph, series, condition->terms[i].text, err)) >= 0;
    ok = ok && pick_frames(&evaluation, selection, err);
    free(evaluation.fields);
    free(evaluation.stack);
    return ok;
}

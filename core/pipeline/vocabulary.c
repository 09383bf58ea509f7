#include "core/pipeline/vocabulary.h"

#include <math.h>

static const struct gi_infix infixes[] = {
    { "||", GI_BINDS_OR, GI_OP_OR },
    { "&&", GI_BINDS_AND, GI_OP_AND },
    { "<", GI_BINDS_COMPARISON, GI_OP_LESS },
    { "<=", GI_BINDS_COMPARISON, GI_OP_LESS_EQUAL },
    { ">", GI_BINDS_COMPARISON, GI_OP_GREATER },
    { ">=", GI_BINDS_COMPARISON, GI_OP_GREATER_EQUAL },
    { "==", GI_BINDS_COMPARISON, GI_OP_EQUAL },
    { "!=", GI_BINDS_COMPARISON, GI_OP_NOT_EQUAL },
    { "+", GI_BINDS_SUM, GI_OP_ADD },
    { "-", GI_BINDS_SUM, GI_OP_SUBTRACT },
    { "*", GI_BINDS_PRODUCT, GI_OP_MULTIPLY },
    { "/", GI_BINDS_PRODUCT, GI_OP_DIVIDE },
    { "%", GI_BINDS_PRODUCT, GI_OP_REMAINDER },
};

static const struct gi_function functions[] = {
    { "abs", GI_OP_ABS },           { "sqrt", GI_OP_SQRT },   { "exp", GI_OP_EXP },
    { "log", GI_OP_LOG },           { "log2", GI_OP_LOG2 },   { "log10", GI_OP_LOG10 },
    { "pow", GI_OP_POW },           { "sin", GI_OP_SIN },     { "cos", GI_OP_COS },
    { "atan2", GI_OP_ATAN2 },       { "floor", GI_OP_FLOOR }, { "ceil", GI_OP_CEIL },
    { "round", GI_OP_ROUND },       { "min", GI_OP_MIN },     { "max", GI_OP_MAX },
    { "clamp", GI_OP_CLAMP },       { "where", GI_OP_WHERE }, { "isnan", GI_OP_ISNAN },
    { "isfinite", GI_OP_ISFINITE }, { "tan", GI_OP_TAN },     { "asin", GI_OP_ASIN },
    { "acos", GI_OP_ACOS },         { "atan", GI_OP_ATAN },   { "asinh", GI_OP_ASINH },
    { "hypot", GI_OP_HYPOT },       { "bit", GI_OP_BIT },     { "bits", GI_OP_BITS },
};

static const struct {
    const char *name;
    struct gi_term term;
} builtins[] = {
    { "x", { GI_TERM_PLACE, .opcode = GI_OP_X } },
    { "y", { GI_TERM_PLACE, .opcode = GI_OP_Y } },
    { "width", { GI_TERM_PLACE, .opcode = GI_OP_WIDTH } },
    { "height", { GI_TERM_PLACE, .opcode = GI_OP_HEIGHT } },
    { "index", { GI_TERM_PLACE, .opcode = GI_OP_INDEX } },
    { "pi", { GI_TERM_OPERAND, .operand = { GI_OPERAND_NUMBER, .number = (float)M_PI } } },
    { "nan", { GI_TERM_OPERAND, .operand = { GI_OPERAND_NUMBER, .number = NAN } } },
    { "inf", { GI_TERM_OPERAND, .operand = { GI_OPERAND_NUMBER, .number = INFINITY } } },
};

static const struct gi_frame_function frame_functions[] = {
    { "frame_mean", GI_STATISTIC_MEAN, 0, GI_TERM_STATISTIC },
    { "frame_sum", GI_STATISTIC_SUM, 0, GI_TERM_STATISTIC },
    { "frame_std", GI_STATISTIC_STD, 0, GI_TERM_STATISTIC },
    { "frame_min", GI_STATISTIC_MIN, 0, GI_TERM_STATISTIC },
    { "frame_max", GI_STATISTIC_MAX, 0, GI_TERM_STATISTIC },
    { "frame_median", GI_STATISTIC_PERCENTILE, 50, GI_TERM_STATISTIC },
    { "frame_percentile", GI_STATISTIC_PERCENTILE, NAN, GI_TERM_STATISTIC },
    { "frame_mad", GI_STATISTIC_PERCENTILE, 50, GI_TERM_MAD },
    { "frame_count", .kind = GI_TERM_FIELD },
};

const char gi_statistic_advice[] =
    "for a number over one frame, write frame_median(a), frame_mean(a) or the like; to combine "
    "frames, use a stack step";

const struct gi_frame_function *gi_frame_function_find(struct gi_token word)
{
    for (size_t i = 0; i < GI_COUNT(frame_functions); i++)
        if (gi_token_is(word, frame_functions[i].name))
            return &frame_functions[i];
    return NULL;
}

const struct gi_infix *gi_infix_find(struct gi_token token, enum gi_precedence level)
{
    for (size_t i = 0; i < GI_COUNT(infixes); i++)
        if (infixes[i].level == level && gi_token_is(token, infixes[i].symbol))
            return &infixes[i];
    return NULL;
}

const struct gi_function *gi_function_find(struct gi_token word)
{
    for (size_t i = 0; i < GI_COUNT(functions); i++)
        if (gi_token_is(word, functions[i].name))
            return &functions[i];
    return NULL;
}

const struct gi_term *gi_builtin_find(struct gi_token word)
{
    for (size_t i = 0; i < GI_COUNT(builtins); i++)
        if (gi_token_is(word, builtins[i].name))
            return &builtins[i].term;
    return NULL;
}

void gi_functions_offer(struct gi_speller *speller)
{
    for (size_t i = 0; i < GI_COUNT(functions); i++)
        gi_speller_offer(speller, functions[i].name);
    for (size_t i = 0; i < GI_COUNT(frame_functions); i++)
        gi_speller_offer(speller, frame_functions[i].name);
}

/* A single letter is near every other, so it makes no useful hint. */
void gi_builtins_offer(struct gi_speller *speller)
{
    for (size_t i = 0; i < GI_COUNT(builtins); i++)
        if (builtins[i].name[1])
            gi_speller_offer(speller, builtins[i].name);
}

bool gi_is_statistic(struct gi_token word)
{
    static const char *const names[] = { "mean", "average", "median", "percentile",
                                         "sum",  "std",     "min",    "max" };
    for (size_t i = 0; i < GI_COUNT(names); i++)
        if (gi_token_is(word, names[i]))
            return true;
    return false;
}

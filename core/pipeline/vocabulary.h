/* The operators, functions and built-in names of formulas. Each `find` gives NULL for none. */
#ifndef GI_CORE_PIPELINE_VOCABULARY_H
#define GI_CORE_PIPELINE_VOCABULARY_H

#include "core/base/spelling.h"
#include "core/pipeline/tokens.h"
#include "kernels/pointwise/formula.h"

/* Loosest first. */
enum gi_precedence {
    GI_BINDS_OR,
    GI_BINDS_AND,
    GI_BINDS_COMPARISON,
    GI_BINDS_SUM,
    GI_BINDS_PRODUCT,
    GI_BINDS_SIGN,
};

struct gi_infix {
    const char *symbol;
    enum gi_precedence level;
    enum gi_opcode opcode;
};

struct gi_function {
    const char *name;
    enum gi_opcode opcode;
};

struct gi_frame_function {
    const char *name;
    enum gi_statistic statistic;
    double percent; /* NaN if it is the second argument */
    int kind;       /* of its term */
};

const struct gi_frame_function *gi_frame_function_find(struct gi_token word);
const struct gi_infix *gi_infix_find(struct gi_token token, enum gi_precedence level);
const struct gi_function *gi_function_find(struct gi_token word);
const struct gi_term *gi_builtin_find(struct gi_token word);

void gi_functions_offer(struct gi_speller *speller);
void gi_builtins_offer(struct gi_speller *speller);

/* Whether the word names a statistic, such as mean; and the advice for calling it on an image. */
bool gi_is_statistic(struct gi_token word);
extern const char gi_statistic_advice[];

#endif

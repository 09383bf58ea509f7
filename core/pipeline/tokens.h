/* A formula's text as words and symbols. */
#ifndef GI_CORE_PIPELINE_TOKENS_H
#define GI_CORE_PIPELINE_TOKENS_H

#include "kernels/common.h"

/* It points into the text. At the end its length is 0. */
struct gi_token {
    const char *chars;
    int length;
    bool is_word; /* a name or a number */
};

/* The first token at or after `at`. */
struct gi_token gi_token_at(const char *at);
struct gi_token gi_token_after(struct gi_token token);

static inline bool gi_token_is_quoted(struct gi_token token)
{
    return token.length > 1 && (*token.chars == '"' || *token.chars == '\'');
}

/* In any letter case. */
bool gi_token_is(struct gi_token token, const char *spelling);

/* In characters, from 1. */
int gi_token_column(struct gi_token token, const char *text);

/* What to write instead, if the token comes from another language or from typesetting; or NULL. */
const char *gi_token_advice(struct gi_token token);

#endif

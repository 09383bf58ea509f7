/* A key's text as the value that its descriptor asks for. */
#ifndef GI_CORE_PIPELINE_VALUES_H
#define GI_CORE_PIPELINE_VALUES_H

#include "core/base/error.h"
#include "kernels/op.h"

/* Sets the key's field in `args`. Keys that name images are read by scope.h and formula.h. */
bool gi_value_parse(const struct gi_param *param, const char *text, void *args,
                    struct gi_error *err);
/* Frees what the field owns, if anything. */
void gi_value_free(const struct gi_param *param, void *args);

/* The type in a word: "integer". */
const char *gi_value_type_name(const struct gi_param *param);
/* What the key takes, in a phrase: "a whole number within 1..1000". The caller frees it. */
char *gi_value_form(const struct gi_param *param);
/* How many entries `in` takes: "2 or more". The caller frees it. */
char *gi_operand_count_text(const struct gi_op *op);
/* Whether `min` and `max` apply. */
bool gi_value_is_bounded(const struct gi_param *param);

#endif

/* The keys that a command line sets by bare values, as in `boxcar 5`: those that are required or
 * marked `is_main`. An operation with several operands takes bare values as operands instead. */
#ifndef GI_CORE_PIPELINE_MAIN_KEYS_H
#define GI_CORE_PIPELINE_MAIN_KEYS_H

#include "core/base/text.h"
#include "core/pipeline/entries.h"
#include "kernels/op.h"

/* In any letter case. NULL if it has no such key, and for `in` and `out`. */
const struct gi_param *gi_op_param(const struct gi_op *op, const char *key);
bool gi_op_has_key(const struct gi_op *op, const char *key);
/* The key that is the path of its table, or NULL. */
const struct gi_param *gi_op_table_param(const struct gi_op *op);

bool gi_param_is_main(const struct gi_param *param);
/* Whether the word is one of its choices. `param` may be NULL. */
bool gi_param_offers(const struct gi_param *param, const char *word);

/* Of the main keys that the section lacks: the first that takes this value, else the first, else
 * NULL. */
const struct gi_param *gi_main_key_for(const struct gi_op *op, const struct gi_section *section,
                                       const char *value);

/* Adds a line for each key that the section lacks, and for each of its choices. */
void gi_list_open_keys(struct gi_text *text, const struct gi_op *op,
                       const struct gi_section *section);

/* Such as "boxcar SIZE". The caller frees it. */
char *gi_op_usage(const struct gi_op *op);

#endif

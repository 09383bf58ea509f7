/* A formula's text as terms. */
#ifndef GI_CORE_PIPELINE_FORMULA_H
#define GI_CORE_PIPELINE_FORMULA_H

#include "core/pipeline/scope.h"
#include "kernels/pointwise/formula.h"

/* Marks the images that it names as used by the pipeline's last step, and reports faults on `line`.
 * In a condition, names are fields. `formula` starts zeroed, and gi_value_free frees it. */
bool gi_formula_parse(const char *text, bool is_condition, struct gi_scope *scope, int line,
                      struct gi_formula *formula);

#endif

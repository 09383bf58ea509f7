/* Finds the inputs that outputs would replace, and refuses that without `replace_input`. */
#ifndef GI_CORE_PLAN_REPLACED_H
#define GI_CORE_PLAN_REPLACED_H

#include "core/plan/outputs.h"

/* Sets `replacing` and `replaces_inputs`. Without `writes`, nothing is replaced. */
bool gi_find_replaced_inputs(const struct gi_graph *graph, bool writes, struct gi_outputs *outputs,
                             struct gi_error *err);

#endif

/* Ties each output to the reference that its step's `expect` names. */
#ifndef GI_CORE_PLAN_REFERENCES_H
#define GI_CORE_PLAN_REFERENCES_H

#include "core/plan/outputs.h"

/* NULL for a step that writes no file. */
const struct gi_expectation *gi_step_expectation(const struct gi_step *step);

/* Drops the outputs that have no reference. With `update`, the others take their references'
 * paths. */
bool gi_references_find(const struct gi_graph *graph, bool update, struct gi_outputs *outputs,
                        struct gi_error *err);

#endif

/* Warns of what lies round a run, and would spoil it. */
#ifndef GI_CORE_PLAN_SURROUNDINGS_H
#define GI_CORE_PLAN_SURROUNDINGS_H

#include "core/plan/plan.h"

/* For a compiled plan: GDAL's old files beside the outputs that are due, and scratch data in RAM.
 */
void gi_warn_of_surroundings(const struct gi_plan *plan, struct gi_messages *warnings);

#endif

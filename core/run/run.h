/* Carries out a plan. */
#ifndef GI_CORE_RUN_RUN_H
#define GI_CORE_RUN_RUN_H

#include "core/plan/plan.h"
#include "core/run/outcome.h"

/* Adds to the outcome's errors and warnings, and sets the rest of it. */
void gi_run(const struct gi_plan *plan, const struct gi_audience *audience,
            struct gi_outcome *outcome);

#endif

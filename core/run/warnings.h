#ifndef GI_CORE_RUN_WARNINGS_H
#define GI_CORE_RUN_WARNINGS_H

#include "core/plan/plan.h"
#include "core/run/outcome.h"

/* Warns of what the written files' types could not hold: once for each step and kind of loss. */
void gi_warn_of_losses(const struct gi_plan *plan, struct gi_outcome *outcome);

#endif

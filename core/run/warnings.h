#ifndef GI_CORE_RUN_WARNINGS_H
#define GI_CORE_RUN_WARNINGS_H

#include "core/plan/plan.h"
#include "core/run/outcome.h"
#include "core/run/scheduler.h"

/* Gives the warnings of frame operations: once for each step and cause. */
void gi_warn_of_frames(struct gi_scheduler *scheduler, struct gi_outcome *outcome);

/* Warns of what the written files' types could not hold: once for each step and kind of loss. */
void gi_warn_of_losses(const struct gi_plan *plan, struct gi_outcome *outcome);

#endif

#ifndef GI_CORE_RUN_WARNINGS_H
#define GI_CORE_RUN_WARNINGS_H

#include "core/plan/plan.h"
#include "core/run/outcome.h"
#include "core/run/scheduler.h"

/* Gives the warnings of frame operations: once for each step and cause. */
void gi_warn_of_frames(struct gi_scheduler *scheduler, struct gi_outcome *outcome);

/* Warns of what the written files' types could not hold: once for each step and kind of loss. */
void gi_warn_of_losses(const struct gi_plan *plan, struct gi_outcome *outcome);

bool gi_output_has_losses(const struct gi_plan *plan, int number,
                          const struct gi_output_outcome *outcome);

/* Under --strict, fails if there are warnings. */
bool gi_check_strictly(const struct gi_settings *settings, const struct gi_messages *warnings,
                       struct gi_error *err);

#endif

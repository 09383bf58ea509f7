/* A rough guess at the time that work takes on one core: enough to choose a device, and to tell how
 * much is left. */
#ifndef GI_CORE_PLAN_EFFORT_H
#define GI_CORE_PLAN_EFFORT_H

#include "core/plan/plan.h"

/* In seconds. */
struct gi_effort {
    double files, kernels;
};

/* For one row of the job. */
struct gi_effort gi_row_effort(const struct gi_plan *plan, const struct gi_job *job);
struct gi_effort gi_plan_effort(const struct gi_plan *plan);

#endif

/* Estimates how long work takes on one core, well enough to choose a device and to show progress.
 */
#ifndef GI_CORE_PLAN_COST_MODEL_H
#define GI_CORE_PLAN_COST_MODEL_H

#include "core/plan/plan.h"

/* In seconds. */
struct gi_cost {
    double files, kernels;
    double bus; /* to carry the same work's data to a GPU and back; all workers share it */
};

static inline void gi_cost_add(struct gi_cost *total, struct gi_cost cost, double times)
{
    total->files += cost.files * times;
    total->kernels += cost.kernels * times;
    total->bus += cost.bus * times;
}

/* For one row of the job. */
struct gi_cost gi_row_cost(const struct gi_plan *plan, const struct gi_job *job);
struct gi_cost gi_plan_cost(const struct gi_plan *plan);

#endif

/* --shard: one run's share of the outputs. */
#ifndef GI_CORE_PLAN_SHARD_H
#define GI_CORE_PLAN_SHARD_H

#include "core/plan/plan.h"

/* Drops the other shares' outputs, and forgets the bad files that only those need. The plan must
 * have been outlined as under --keep-going. */
bool gi_take_shard(struct gi_plan *plan, struct gi_error *err);

#endif

/* Warnings about the folders that a run writes to. */
#ifndef GI_CORE_PLAN_SURROUNDINGS_H
#define GI_CORE_PLAN_SURROUNDINGS_H

#include "core/plan/plan.h"

/* Of GDAL's old files beside the outputs, and of scratch data in RAM. Compile the plan first. */
void gi_warn_of_surroundings(const struct gi_plan *plan, struct gi_messages *warnings);

#endif

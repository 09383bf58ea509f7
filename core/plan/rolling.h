/* How much of a `rolling` step one job computes at once. Consecutive windows have most frames in
 * common, so a job reads those once for several results. */
#ifndef GI_CORE_PLAN_ROLLING_H
#define GI_CORE_PLAN_ROLLING_H

#include "core/plan/settings.h"
#include "core/plan/stage.h"

/* Sets `rolling` in each stage whose kernel rolls. */
void gi_size_rolling_stages(const struct gi_graph *graph, const struct gi_settings *settings,
                            struct gi_stages *stages);

#endif

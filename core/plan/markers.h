/* How an output marks missing pixels: its nodata value and its alpha channel. */
#ifndef GI_CORE_PLAN_MARKERS_H
#define GI_CORE_PLAN_MARKERS_H

#include "core/plan/outputs.h"

/* Completes the layouts of outputs whose types are chosen. */
bool gi_outputs_choose_markers(const struct gi_graph *graph, struct gi_outputs *outputs,
                               struct gi_messages *warnings, struct gi_error *err);

#endif

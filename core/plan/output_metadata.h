/* Gathers the metadata that each output inherits, and has the output's format serialise it. */
#ifndef GI_CORE_PLAN_OUTPUT_METADATA_H
#define GI_CORE_PLAN_OUTPUT_METADATA_H

#include "core/plan/outputs.h"

/* Fills in the layouts' tags and descriptions, and warns of what had to be dropped. */
void gi_outputs_add_metadata(const struct gi_graph *graph, struct gi_outputs *outputs,
                             struct gi_messages *warnings);

#endif

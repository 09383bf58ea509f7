/* Warns when series that pair by position seem, by their file names, to pair wrongly. */
#ifndef GI_CORE_GRAPH_OUT_OF_STEP_H
#define GI_CORE_GRAPH_OUT_OF_STEP_H

#include "core/graph/node.h"

void gi_warn_if_out_of_step(const struct gi_graph *graph, int step, const struct gi_node *a,
                            const struct gi_node *b, struct gi_messages *warnings);

#endif

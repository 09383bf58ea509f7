/* Which frames of a series go into each result of a reduction. */
#ifndef GI_CORE_GRAPH_GROUPING_H
#define GI_CORE_GRAPH_GROUPING_H

#include "core/graph/node.h"

/* Sets the node's members and groups, and copies each group's leader as the result's frame. */
bool gi_group_frames(const struct gi_graph *graph, struct gi_node *node,
                     struct gi_messages *warnings, struct gi_error *err);

#endif

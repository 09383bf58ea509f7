/* Chooses where the graph is cut into stages: the nodes whose frames are kept whole.
 *
 * Everything else flows through a stage in bands, and is worked out again if needed again. */
#ifndef GI_CORE_PLAN_MATERIALIZE_H
#define GI_CORE_PLAN_MATERIALIZE_H

#include "core/graph/graph.h"
#include "core/plan/settings.h"

/* A worker holds this many files open; it opens further ones afresh for each band. */
enum { GI_OPEN_READERS = 8 };

/* One flag for each node. The caller frees them. */
bool *gi_choose_materialized(const struct gi_graph *graph, const struct gi_settings *settings);

/* How many rows of its input go to one of its own, halo aside. 0 if it works across them. */
double gi_node_row_scale(const struct gi_graph *graph, const struct gi_node *node);

/* Nodes on one course need much the same rows for a band, so they can share an input. This gives
 * the course of a node's inputs from its own. That of a stage's result is 0. */
int gi_input_row_class(const struct gi_graph *graph, gi_value value, int row_class);

#endif

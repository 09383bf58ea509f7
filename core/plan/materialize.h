/* Chooses the nodes whose frames are stored whole, which cuts the graph into stages.
 *
 * Every other node is computed band by band, and computed again if it is needed again. */
#ifndef GI_CORE_PLAN_MATERIALIZE_H
#define GI_CORE_PLAN_MATERIALIZE_H

#include "core/graph/graph.h"
#include "core/plan/settings.h"

/* A worker keeps this many input files open. It reopens any others for each band. */
enum { GI_OPEN_READERS = 8 };

/* Returns one flag for each node. The caller frees them. */
bool *gi_choose_materialized(const struct gi_graph *graph, const struct gi_settings *settings);

/* How many input rows make one output row, halo aside. 0 if the node reads columns. */
double gi_node_row_scale(const struct gi_graph *graph, const struct gi_node *node);

/* Nodes in one row class read nearly the same input rows, so they can share a buffer. Given a
 * node's class, this returns the class of its inputs. A stage's result has class 0. */
int gi_input_row_class(const struct gi_graph *graph, gi_value value, int row_class);

#endif

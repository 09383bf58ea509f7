/* Chooses where the graph is cut into stages: the nodes whose frames are kept whole.
 *
 * Everything else flows through a stage in bands, and is worked out again if needed again. */
#ifndef GI_CORE_PLAN_KEEPING_H
#define GI_CORE_PLAN_KEEPING_H

#include "core/plan/graph.h"
#include "core/run/settings.h"

/* A worker holds this many files open; it opens further ones afresh for each band. */
enum { GI_OPEN_READERS = 8 };

/* One flag for each node. The caller frees them. */
bool *gi_choose_kept(const struct gi_graph *graph, const struct gi_settings *settings);

bool gi_node_is_cyclic(const struct gi_node *node);

#endif

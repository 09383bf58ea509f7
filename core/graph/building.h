/* Adds nodes to a graph: gives each its frames, and first reindexes inputs that pair by field. */
#ifndef GI_CORE_GRAPH_BUILDING_H
#define GI_CORE_GRAPH_BUILDING_H

#include "core/graph/matching.h"

struct gi_building {
    struct gi_builder builder;
    struct gi_graph *graph;
    int step;
    bool failed; /* then the functions below do nothing, and give GI_NO_VALUE */
    struct gi_messages *warnings;
    struct gi_error *err;

    /* Whether `matching` holds for all nodes of the step. If not, each node is matched by itself.
     */
    bool matches_step;
    struct gi_matching matching;
    gi_value first_reindexed; /* no earlier node was reindexed for this matching */
};

gi_value gi_add_node(struct gi_building *building, struct gi_node node);
gi_value gi_with_precision(struct gi_building *building, gi_value value, bool f64);
/* The load again, for a save that copies its samples: see `is_copied`. */
gi_value gi_copied_load(struct gi_building *building, gi_value load, bool f64);

/* The frames at these positions. `picks` must live as long as the graph. */
gi_value gi_reindex(struct gi_building *building, gi_value value, const int *picks, int count);

/* Matches the step's operands as a whole, so that each pairs with the leading series itself. */
void gi_begin_step(struct gi_building *building);

#endif

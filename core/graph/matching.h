/* Pairing by field: decides which series leads, and which frame of each other series goes with each
 * of its frames. The builder then reindexes them, after which they pair by position. */
#ifndef GI_CORE_GRAPH_MATCHING_H
#define GI_CORE_GRAPH_MATCHING_H

#include "core/graph/node.h"

/* The series that have one order of frames. */
struct gi_match_side {
    const void *origin;
    int *picks; /* for each result, a position, or -1 if it has none; NULL if nothing moves */
    bool leads, by_field;
};

struct gi_matching {
    struct gi_match_side *sides; /* none if all pair by position */
    int side_count;
    int frame_count; /* of the result */
};

/* Adds the pairs to graph->pairings. The graph owns the picks, and the caller frees `sides` even
 * after a failure. */
bool gi_match_series(struct gi_graph *graph, int step, const gi_value *operands, int count,
                     struct gi_matching *matching, struct gi_messages *warnings,
                     struct gi_error *err);

/* NULL if the node is none of the matched series. */
const struct gi_match_side *gi_matching_side(const struct gi_matching *matching,
                                             const struct gi_node *node);

#endif

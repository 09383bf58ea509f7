/* Pairs the frames of a node's inputs, checks their shapes, and sets the result's shape. */
#ifndef GI_CORE_GRAPH_PAIRING_H
#define GI_CORE_GRAPH_PAIRING_H

#include "core/graph/node.h"

/* Fails unless the two series can pair by position. */
bool gi_check_counts(const struct gi_graph *graph, const struct gi_node *leader,
                     const struct gi_node *other, struct gi_error *err);

/* Sets the frames of a node that works frame by frame. */
bool gi_pair_frames(const struct gi_graph *graph, struct gi_node *node,
                    struct gi_messages *warnings, struct gi_error *err);

/* Checks that the frames of each group fit, and sets the results' shapes. */
bool gi_reduce_frames(const struct gi_graph *graph, struct gi_node *node, struct gi_error *err);

#endif

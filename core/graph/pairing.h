/* Where operands meet: which frames pair, whether they fit, and what comes out. */
#ifndef GI_CORE_GRAPH_PAIRING_H
#define GI_CORE_GRAPH_PAIRING_H

#include "core/graph/graph.h"

/* The input that gives a node its names and metadata: the first series, else the first image. NULL
 * if all are constants. */
const struct gi_node *gi_leading_input(const struct gi_graph *graph, const struct gi_node *node);

/* Gives the node a copy of its frames to change, unless it has one. */
void gi_own_frames(struct gi_node *node);

/* Sets the frames of a node that works frame by frame. */
bool gi_pair_frames(const struct gi_graph *graph, struct gi_node *node,
                    struct gi_messages *warnings, struct gi_error *err);

/* Checks that the frames of each group fit, and settles the results' shapes. */
bool gi_reduce_frames(const struct gi_graph *graph, struct gi_node *node, struct gi_error *err);

#endif

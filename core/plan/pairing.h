/* Where operands meet: which frames pair, whether they fit, and what comes out. */
#ifndef GI_CORE_PLAN_PAIRING_H
#define GI_CORE_PLAN_PAIRING_H

#include "core/plan/graph.h"

/* Sets the frames of a node that works frame by frame. */
bool gi_pair_frames(const struct gi_graph *graph, struct gi_node *node,
                    struct gi_messages *warnings, struct gi_error *err);

/* Sets the one frame of a fold. */
bool gi_reduce_frames(const struct gi_graph *graph, struct gi_node *node, struct gi_error *err);

#endif

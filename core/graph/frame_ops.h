/* The nodes of frame operations: which frames each run gets, and the shape of its result. */
#ifndef GI_CORE_GRAPH_FRAME_OPS_H
#define GI_CORE_GRAPH_FRAME_OPS_H

#include "core/graph/node.h"

/* Gathers a series into one single that holds all its frames, for an operation's `whole_inputs`. */
extern const struct gi_frame_op gi_collect_op;

/* Sets the groups and the frames of a node whose operation does not work frame by frame. */
bool gi_group_for_frame_op(const struct gi_graph *graph, struct gi_node *node,
                           struct gi_messages *warnings, struct gi_error *err);

/* What the run for this position gets. A negative position stands for the largest of all. */
struct gi_frame_shapes gi_frame_op_shapes(const struct gi_graph *graph, const struct gi_node *node,
                                          int position);

/* Fails, naming the frame, if the operation refuses its inputs. */
bool gi_frame_op_result(const struct gi_graph *graph, const struct gi_node *node, int position,
                        struct gi_shape *shape, struct gi_error *err);

/* Fails if the node's operation takes one channel of a hyperstack, but gets several. */
bool gi_check_frame_op_channels(const struct gi_graph *graph, const struct gi_node *node,
                                struct gi_error *err);

/* Whether the node has several pages of one file and channel, as a z-stack does. */
bool gi_has_slices(const struct gi_node *node);

#endif

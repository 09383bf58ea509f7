/* Tracks how each frame relates to its source page: pixel coordinates, units and channel. */
#ifndef GI_CORE_GRAPH_LINEAGE_H
#define GI_CORE_GRAPH_LINEAGE_H

#include "core/formats/inheritance.h"
#include "core/graph/node.h"

/* Call after gi_pair_frames. Composes each frame's map with that of the node's kernel. */
void gi_trace_lineage(struct gi_graph *graph, struct gi_node *node);

/* If the node aligns its frames, they take their references' coordinates. A montage counts as
 * registered to a page without any. */
void gi_take_coordinates(struct gi_graph *graph, struct gi_node *node);

/* Warns if the node combines frames that are georeferenced differently. */
void gi_check_places(const struct gi_graph *graph, const struct gi_node *node,
                     struct gi_messages *warnings);

/* Fails if the frames at these two positions, which are to be combined into one, belong to
 * different channels of a hyperstack. */
bool gi_check_one_channel(const struct gi_graph *graph, const struct gi_node *series, int first,
                          int other, struct gi_error *err);

/* From the frame's pixel coordinates to those of its page. */
static inline struct gi_affine gi_frame_map(const struct gi_graph *graph,
                                            const struct gi_frame *frame)
{
    return frame->map ? graph->maps[frame->map - 1] : gi_affine_shift(0, 0);
}

struct gi_place gi_frame_place(const struct gi_graph *graph, const struct gi_frame *frame);

/* The width and height of one of the frame's pixels, in the unit of its file or map; 0 if unknown.
 */
struct gi_point gi_frame_pixel_size(const struct gi_graph *graph, const struct gi_frame *frame);

#endif

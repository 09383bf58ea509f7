/* A pipeline as a graph of primitive nodes, with the shape of every frame. Inputs come before the
 * nodes that use them. */
#ifndef GI_CORE_PLAN_GRAPH_H
#define GI_CORE_PLAN_GRAPH_H

#include "core/plan/inputs.h"

enum gi_node_kind {
    GI_NODE_LOAD,
    GI_NODE_CONSTANT,
    GI_NODE_POINTWISE,
    GI_NODE_MAP,
    GI_NODE_FOLD,    /* in[0] is the series, and in[1] the starting total if there is one */
    GI_NODE_MEASURE, /* numbers for each frame, rather than pixels */
};

struct gi_node {
    enum gi_node_kind kind;
    int step;
    gi_value in[GI_MAX_INPUTS];
    int in_count;
    const struct gi_kernel *kernel;
    const void *args;
    enum gi_opcode opcode;
    float constant;
    const struct gi_source *source;
    const struct gi_frame *origin; /* two series that share it are sure to keep in step */

    bool wide;          /* float64 */
    gi_value converted; /* the same in the other precision, once something has asked for it */
    bool keeps_units;   /* its samples still measure what its pages' do, on the same scale */
    bool is_series;
    int frame_count; /* 0 for a constant */
    struct gi_frame *frames;
    bool owns_frames;        /* otherwise they are an input's */
    struct gi_shape largest; /* in each dimension */
    int pass;                /* how many reductions, one after another, lead to it */
    const char *name;        /* of the image that it is, if any */
};

/* What a `save` step writes. */
struct gi_sink {
    int step;
    gi_value value;
    gi_value range; /* the measure that gives each frame's range, or GI_NO_VALUE */
};

struct gi_graph {
    const struct gi_pipeline *pipeline;
    const struct gi_inputs *inputs;
    struct gi_node *nodes;
    int node_count;
    gi_value *images; /* the value of each of the pipeline's */
    struct gi_sink *sinks;
    int sink_count;
    struct gi_affine *maps; /* of frames that have moved */
    int map_count;
};

/* `graph` needs gi_graph_free either way. */
bool gi_graph_build(const struct gi_pipeline *pipeline, const struct gi_inputs *inputs,
                    struct gi_graph *graph, struct gi_messages *warnings, struct gi_error *err);
void gi_graph_free(struct gi_graph *graph);

/* Whether its pixels depend on the frame's position in the series. */
static inline bool gi_node_counts_frames(const struct gi_node *node)
{
    return node->kind == GI_NODE_POINTWISE && node->opcode == GI_OP_INDEX;
}

/* A single pairs with every position. */
static inline const struct gi_frame *gi_node_frame(const struct gi_node *node, int position)
{
    return &node->frames[node->is_series ? position : 0];
}

static inline struct gi_size gi_shape_size(struct gi_shape shape)
{
    return (struct gi_size){ shape.width, shape.height };
}

static inline size_t gi_node_row_bytes(const struct gi_node *node, int width)
{
    return (size_t)width * (node->wide ? sizeof(double) : sizeof(float));
}

/* Of its largest frame. */
static inline uint64_t gi_node_bytes(const struct gi_node *node)
{
    return gi_node_row_bytes(node, node->largest.width) * (uint64_t)node->largest.height *
           (uint64_t)node->largest.channels;
}

#endif

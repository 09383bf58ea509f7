/* A pipeline as a graph of primitive nodes, with the shape of every frame. Inputs come before the
 * nodes that use them. */
#ifndef GI_CORE_GRAPH_NODE_H
#define GI_CORE_GRAPH_NODE_H

#include "core/graph/inputs.h"

enum gi_node_kind {
    GI_NODE_LOAD,
    GI_NODE_CONSTANT,
    GI_NODE_WEIGHTS, /* constant weights, which are its args; its frame comes from no file */
    GI_NODE_POINTWISE,
    GI_NODE_MAP,
    GI_NODE_FOLD, /* in[0] is the series, and in[1] the starting total if there is one */
    GI_NODE_GATHER,
    GI_NODE_FRAME_OP, /* a frame operation that gives frames */
    GI_NODE_MEASURE,  /* one that gives records; its frames are those that they describe */
    GI_NODE_REINDEX,  /* some frames of in[0]; for records, the kind stays GI_NODE_MEASURE */
    GI_NODE_FIELD,    /* a number for each frame, known when planning */
};

/* The range of a node's `members` that is combined into one of its frames. */
struct gi_group {
    int first, count;
    int leader; /* the position of the frame that gives the result its name and metadata */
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
    const struct gi_frame_op *frame_op;
    const struct gi_source *source;
    const void *origin; /* series with the same origin have the same frame order */

    /* Of a node that combines frames; otherwise `members` is NULL. */
    struct gi_grouping grouping;
    int *members;            /* positions in in[0] */
    struct gi_group *groups; /* one for each frame */
    int depth;               /* the largest group's count */
    bool mixes_channels;     /* on purpose */
    int *ranks; /* under GI_GROUP_TO_EACH, each frame's place in its group; otherwise NULL */

    /* Of a node whose frames are picked from another's. A load reads them itself. Any other node
     * fetches what the jobs of in[0] have made, and has no jobs of its own. */
    bool is_picked;
    gi_value picked_from;
    const int *picks;      /* a position for each frame, or -1 if it failed; NULL means the same */
    const double *numbers; /* of GI_NODE_FIELD */

    /* Of a node with several series, as a bit for each input. */
    unsigned matched;   /* it was paired by field */
    unsigned followers; /* it is a partner of the step's leading series */

    bool is_master; /* some of its frames are the partners of several others */
    struct gi_fields fields;
    int components; /* see gi_component_start */
    bool f64;
    bool is_copied; /* a load that only a save with type = same uses, which copies its samples */
    gi_value converted; /* its float32 or float64 counterpart, or GI_NO_VALUE */
    bool keeps_units;   /* its samples still have the units and scale of the source file */
    bool is_series;
    int frame_count; /* 0 for a constant */
    struct gi_frame *frames;
    bool owns_frames;        /* otherwise `frames` belongs to an input */
    struct gi_shape largest; /* in each dimension */
    int pass;                /* the longest chain of whole-series reductions that leads to it */
    const char *name;        /* its symbol's name, or NULL */
};

/* Where a table's column comes from: a column of the records, or one of these. */
enum {
    GI_FROM_INDEX = -1,
    GI_FROM_FILE = -2,
    GI_FROM_PAGE = -3,
    GI_FROM_FIELDS = -4 /* and down */
};

struct gi_table_columns {
    const char **names;
    int *sources;
    int count;
    struct gi_columns records;
    bool adds_up; /* it has a GI_COLUMN_TOTAL, and so one set of rows for all its frames */
};

/* What a step writes: frames, or the records of a table. */
struct gi_sink {
    int step;
    const struct gi_destination *to;
    gi_value value;
    gi_value range; /* the records that give the frames' range, or GI_NO_VALUE */
    struct gi_table_columns columns;
};

/* Two series that a step pairs, for `gpuimg plan`. Without `picks` they pair by position. */
struct gi_pairing {
    int step;
    gi_value leader, partner;
    gi_field_set fields; /* of the leader */
    const int *picks;    /* for each of the leader's frames, the partner's position or -1 */
};

struct gi_graph {
    const struct gi_pipeline *pipeline;
    const struct gi_inputs *inputs;
    struct gi_node *nodes;
    int node_count;
    gi_value *symbols; /* the node of each of the pipeline's symbols */
    struct gi_sink *sinks;
    int sink_count;
    struct gi_pairing *pairings;
    int pairing_count;
    struct gi_affine *maps; /* see gi_frame_map */
    int map_count;
    void **owned; /* memory from the builder's `own` */
    int owned_count;
};

/* The input that gives a node its names and metadata: the first series, else the first image. NULL
 * if all are constants. */
const struct gi_node *gi_leading_input(const struct gi_graph *graph, const struct gi_node *node);

/* For messages: its symbol's name, or that of the nearest one that it comes from. */
const char *gi_node_name(const struct gi_graph *graph, const struct gi_node *node);

/* Zeroed memory that lives as long as the graph. */
void *gi_graph_own(struct gi_graph *graph, size_t bytes);

/* Whether an unreadable file makes the number of its frames unsure. */
bool gi_has_unknown_count(const struct gi_node *node);

/* Makes `frames` the node's own copy, so that it can be changed. */
void gi_own_frames(struct gi_node *node);

static inline bool gi_node_has_pixels(const struct gi_node *node)
{
    return node->kind != GI_NODE_MEASURE && node->kind != GI_NODE_FIELD;
}

/* Whether it only passes on frames or records of in[0]. */
static inline bool gi_node_reindexes(const struct gi_node *node)
{
    return node->is_picked && node->in_count > 0;
}

/* Whether its pixels depend on the frame's position in the series. */
static inline bool gi_node_counts_frames(const struct gi_node *node)
{
    return node->kind == GI_NODE_POINTWISE && node->opcode == GI_OP_INDEX;
}

static inline bool gi_node_ends_pass(const struct gi_node *node)
{
    return node->members && !node->is_series;
}

/* One run of a GI_GROUP_TO_EACH operation gives a result for each member. */
static inline int gi_node_results(const struct gi_node *node, int position)
{
    return node->frame_op && node->frame_op->use == GI_GROUP_TO_EACH ? node->groups[position].count
                                                                     : 1;
}

/* Which of those results is the frame at this position. */
static inline int gi_node_rank(const struct gi_node *node, int position)
{
    return node->ranks && node->is_series ? node->ranks[position] : 0;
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
    return (size_t)gi_row_samples(width, node->components) *
           (node->f64 ? sizeof(double) : sizeof(float));
}

/* Of its largest frame. */
static inline uint64_t gi_node_bytes(const struct gi_node *node)
{
    return gi_node_row_bytes(node, node->largest.width) * (uint64_t)node->largest.height *
           (uint64_t)node->largest.channels;
}

#endif

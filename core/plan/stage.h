/* A stage: the list of instructions that each band goes through, and the sink that takes the
 * result. */
#ifndef GI_CORE_PLAN_STAGE_H
#define GI_CORE_PLAN_STAGE_H

#include "core/plan/fusion.h"

enum gi_instruction_kind {
    GI_READ,          /* rows of a file */
    GI_FETCH,         /* rows of a frame that an earlier stage materialized */
    GI_FETCH_NUMBERS, /* the records that an earlier stage gave */
    GI_WEIGHTS,       /* constant weights from the graph */
    GI_KERNEL,
};

/* A node as it is placed in a stage. It produces some rows of the node's frame. */
struct gi_instruction {
    enum gi_instruction_kind kind;
    gi_value node;
    int buffer;     /* never the buffer of an input: this is the ping-pong */
    int source;     /* its number among the stage's reads, or among its fetches */
    double scale;   /* its rows for each row of the stage's result, halo aside */
    int cropped_by; /* if a read or fetch needs only some columns, the instruction that uses them */
    bool feeds_only_formulas;

    const struct gi_kernel *kernel;
    const void *args;
    int in[GI_MAX_INPUTS]; /* earlier instructions */
    int in_count;
    struct gi_fused *fused; /* owned; set for pointwise nodes */
};

/* Which sink takes the stage's bands. The first four store frames for later stages. */
enum gi_stage_kind {
    GI_STAGE_MATERIALIZE,
    GI_STAGE_FOLD,
    GI_STAGE_GATHER,
    GI_STAGE_FRAME_OP, /* the bands are the first input of a frame operation */
    GI_STAGE_MEASURE,  /* likewise, but it gives records */
    GI_STAGE_TABLE,
    GI_STAGE_SAVE,
};

/* What one job of `rolling` computes at once. */
struct gi_rolling_size {
    int results; /* consecutive ones, at most */
    int columns; /* fewer than all only if the memory cannot hold one row of a window */
};

struct gi_stage {
    enum gi_stage_kind kind;
    gi_value result; /* the node that it materializes, folds, measures or saves */
    const struct gi_sink *sink;
    bool reduces; /* its instructions run once for each member of a group */
    int pass;
    struct gi_instruction *instructions; /* the last gives the band that the sink takes */
    int instruction_count;
    int buffer_count, read_count, fetch_count;
    struct gi_rolling_size rolling; /* zeros unless its kernel rolls */
};

struct gi_stages {
    struct gi_stage *all; /* first those of materialized nodes, in order; then those that write */
    int count;
    int *of_node; /* the stage that materializes each node, or -1 */
    int first_sink;
};

void gi_stages_build(const struct gi_graph *graph, const bool *materialized,
                     struct gi_stages *stages);
void gi_stages_free(struct gi_stages *stages);

static inline const struct gi_instruction *gi_stage_last(const struct gi_stage *stage)
{
    return &stage->instructions[stage->instruction_count - 1];
}

/* Whether the instruction holds some columns of every row, as the input of a transpose does. */
static inline bool gi_holds_columns(const struct gi_stage *stage,
                                    const struct gi_instruction *instruction)
{
    const struct gi_instruction *user = &stage->instructions[instruction->cropped_by];
    return instruction->cropped_by &&
           gi_kernel_access(user->kernel, user->args) == GI_ACCESS_ACROSS;
}

static inline bool gi_stage_materializes(const struct gi_stage *stage)
{
    return stage->kind <= GI_STAGE_FRAME_OP;
}

/* The most frames that one job of a gathering stage takes in. */
static inline int gi_stage_depth(const struct gi_graph *graph, const struct gi_stage *stage)
{
    const struct gi_node *node = &graph->nodes[stage->result];
    return stage->rolling.results
               ? GI_MIN(node->depth + stage->rolling.results - 1, node->frame_count)
               : node->depth;
}

/* NULL if the stage runs none. */
static inline const struct gi_frame_op *gi_stage_frame_op(const struct gi_graph *graph,
                                                          const struct gi_stage *stage)
{
    return stage->kind == GI_STAGE_FRAME_OP || stage->kind == GI_STAGE_MEASURE
               ? graph->nodes[stage->result].frame_op
               : NULL;
}

/* Whether a worker holds whole frames for it, and so needs far more memory than for bands. */
static inline bool gi_stage_holds_frames(const struct gi_graph *graph, const struct gi_stage *stage)
{
    const struct gi_frame_op *op = gi_stage_frame_op(graph, stage);
    return op && gi_frame_op_holds_frames(op);
}

/* Sets the rows that each instruction must produce for the last to give `rows`. A negative
 * `position` stands for the largest frames. */
void gi_stage_needs(const struct gi_graph *graph, const struct gi_stage *stage, int position,
                    struct gi_rows rows, struct gi_rows *needs);

/* The columns that go with those rows, for an instruction whose frame has this shape. */
struct gi_span gi_instruction_columns(const struct gi_stage *stage,
                                      const struct gi_instruction *instruction,
                                      struct gi_shape shape, const struct gi_rows *needs);

#endif

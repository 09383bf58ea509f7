/* A stage: the straight run of reads and kernels that each band goes through, and where it ends. */
#ifndef GI_CORE_PLAN_STAGE_H
#define GI_CORE_PLAN_STAGE_H

#include "core/graph/graph.h"
#include "kernels/pointwise/program.h"

enum gi_instruction_kind {
    GI_READ,          /* from a file */
    GI_FETCH,         /* from a frame that an earlier stage kept */
    GI_FETCH_NUMBERS, /* fetched likewise, from a measure; it has no pixels */
    GI_WEIGHTS,       /* constant weights, from the graph */
    GI_KERNEL,
};

/* One value within a stage. */
struct gi_instruction {
    enum gi_instruction_kind kind;
    gi_value node;
    int buffer;   /* never that of an input: this is the ping-pong */
    int port;     /* its number among the stage's reads, or among its fetches */
    double scale; /* its rows for each row of the stage's result, halo aside */
    int cut_by;   /* of a leaf that need hold only some columns, the item that picks them; else 0 */
    bool feeds_only_formulas;

    const struct gi_kernel *kernel;
    const void *args;
    int in[GI_MAX_INPUTS]; /* earlier items */
    int in_count;
    struct gi_fused *fused; /* owned; set for pointwise nodes */
};

struct gi_fused {
    struct gi_program program;
    int steps[GI_PROGRAM_LENGTH]; /* that each instruction comes from */
    /* For each constant that is a frame's statistic, the measure and its item; else GI_NO_VALUE. */
    gi_value measures[GI_PROGRAM_CONSTANTS];
    int measure_instructions[GI_PROGRAM_CONSTANTS];
};

enum gi_stage_kind {
    GI_STAGE_MATERIALIZE,
    GI_STAGE_FOLD,
    GI_STAGE_GATHER, /* those three keep a frame */
    GI_STAGE_MEASURE,
    GI_STAGE_TABLE,
    GI_STAGE_SAVE,
};

struct gi_stage {
    enum gi_stage_kind kind;
    gi_value result; /* the node that it keeps, folds, measures or saves */
    const struct gi_sink *sink;
    bool reduces; /* its items run for each member of a group */
    int pass;
    struct gi_instruction *instructions; /* the last is the band that the stage's end takes */
    int instruction_count;
    int buffer_count, read_count, fetch_count;
};

struct gi_stages {
    struct gi_stage *all; /* those of kept nodes in the nodes' order, then those of the sinks */
    int count;
    int *of_node; /* the stage that keeps it, or -1 */
    int first_sink;
};

void gi_stages_build(const struct gi_graph *graph, const bool *materialized,
                     struct gi_stages *stages);
void gi_stages_free(struct gi_stages *stages);

static inline const struct gi_instruction *gi_stage_last(const struct gi_stage *stage)
{
    return &stage->instructions[stage->instruction_count - 1];
}

/* Whether the item holds some columns of every row. */
static inline bool gi_holds_columns(const struct gi_stage *stage,
                                    const struct gi_instruction *instruction)
{
    const struct gi_instruction *user = &stage->instructions[instruction->cut_by];
    return instruction->cut_by && gi_kernel_access(user->kernel, user->args) == GI_ACCESS_ACROSS;
}

static inline bool gi_stage_materializes(const struct gi_stage *stage)
{
    return stage->kind <= GI_STAGE_GATHER;
}

static inline bool gi_stage_measures(const struct gi_stage *stage)
{
    return stage->kind == GI_STAGE_MEASURE || stage->kind == GI_STAGE_TABLE;
}

/* Sets the rows that each item must hold for the last to give `rows`. A negative `position` stands
 * for the largest frames. */
void gi_stage_needs(const struct gi_graph *graph, const struct gi_stage *stage, int position,
                    struct gi_rows rows, struct gi_rows *needs);

/* Likewise when the items hold some rows already, which their inputs then need not give again.
 * `fresh` is what is left of each item's needs, and is never empty. */
void gi_stage_needs_beyond(const struct gi_graph *graph, const struct gi_stage *stage, int position,
                           struct gi_rows rows, const struct gi_rows *held, struct gi_rows *needs,
                           struct gi_rows *fresh);

/* The columns that go with those rows, for an item whose frame has this shape. */
struct gi_span gi_instruction_columns(const struct gi_stage *stage,
                                      const struct gi_instruction *instruction,
                                      struct gi_shape shape, const struct gi_rows *needs);

#endif

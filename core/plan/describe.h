/* A stage in words, for `gpuimg plan`. */
#ifndef GI_CORE_PLAN_DESCRIBE_H
#define GI_CORE_PLAN_DESCRIBE_H

#include "core/plan/plan.h"

/* Buffers are called A, B, ... Z, A1, B1... */
struct gi_buffer_name {
    char chars[16];
};

/* One thing that happens to each band. */
struct gi_action {
    char *step;         /* its name; those of fused steps are joined by "+" */
    const char *kernel; /* as in the JSON: a kernel's name, or "read", "fetch", "keep"... */
    const char *method; /* the step's `method`, or NULL */
    struct gi_buffer_name reads[GI_MAX_INPUTS], writes; /* `writes` is empty at a stage's end */
    int read_count;
    bool in_place; /* the step's result replaces an input, so the buffers are a ping-pong */
    bool swaps;    /* the first buffer read and the one written change places for each frame */
};

struct gi_actions {
    struct gi_action *all;
    int count;
};

struct gi_actions gi_describe_stage(const struct gi_plan *plan, const struct gi_stage *stage);
void gi_actions_free(struct gi_actions *actions);

/* The node whose frames go through the stage. */
static inline const struct gi_node *gi_stage_frames(const struct gi_plan *plan,
                                                    const struct gi_stage *stage)
{
    return &plan->graph.nodes[gi_stage_last(stage)->node];
}

/* The most that the workers' bands take together. */
uint64_t gi_plan_band_bytes(const struct gi_plan *plan);
/* The peak size of materialized frames if jobs run in order. What exceeds the budget spills. */
uint64_t gi_plan_materialized_bytes(const struct gi_plan *plan);

#endif

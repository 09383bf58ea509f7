/* Everything about a run that is settled before a pixel is read. It needs no GPU. */
#ifndef GI_CORE_PLAN_PLAN_H
#define GI_CORE_PLAN_PLAN_H

#include "core/plan/jobs.h"

struct gi_plan {
    const struct gi_pipeline *pipeline;
    const struct gi_settings *settings;
    struct gi_inputs inputs;
    struct gi_graph graph;
    struct gi_stages stages;
    struct gi_bands host_bands;
    struct gi_outputs outputs;
    struct gi_jobs jobs;
    int most_abreast; /* as open files allow */
};

/* Finds the inputs, the graph and the outputs. The plan points into itself, the pipeline, the
 * settings and the failures, so none of them may move. It needs gi_plan_free either way. */
bool gi_plan_resolve(const struct gi_pipeline *pipeline, const struct gi_settings *settings,
                     struct gi_plan *plan, struct gi_messages *warnings,
                     struct gi_failures *failures, struct gi_error *err);
/* Then the stages, the bands, and the jobs of the outputs that are due. */
bool gi_plan_compile(struct gi_plan *plan, struct gi_error *err);
void gi_plan_free(struct gi_plan *plan);

static inline const struct gi_stage *gi_job_stage(const struct gi_plan *plan,
                                                  const struct gi_job *job)
{
    return &plan->stages.all[job->stage];
}

static inline int gi_job_input(const struct gi_plan *plan, const struct gi_job *job, int member)
{
    return gi_member_position(&plan->graph, gi_job_stage(plan, job), job, member);
}

/* Of what the job keeps, measures or saves. */
static inline struct gi_shape gi_job_shape(const struct gi_plan *plan, const struct gi_job *job)
{
    return gi_node_frame(&plan->graph.nodes[gi_job_stage(plan, job)->result], job->position)->shape;
}

/* The job's bands start at multiples of this. */
int gi_job_row_step(const struct gi_plan *plan, const struct gi_job *job);

/* How many of the job's rows one worker takes at a time. */
int gi_job_task_rows(const struct gi_plan *plan, const struct gi_job *job);
/* The same, if the job is to go in about that many shares. */
int gi_job_split_rows(const struct gi_plan *plan, const struct gi_job *job, int shares);

#endif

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
};

/* The first half of planning: finds the inputs, the graph and the outputs. The plan points into
 * itself, the pipeline, the settings and the failures, so none of them may move. Call gi_plan_free
 * also after a failure. */
bool gi_plan_resolve(const struct gi_pipeline *pipeline, const struct gi_settings *settings,
                     struct gi_plan *plan, struct gi_messages *warnings,
                     struct gi_failures *failures, struct gi_error *err);
/* The second half: builds the stages, the bands, and the jobs of the outputs that are due. */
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

/* The shape of the frame that the job materializes, measures or saves. */
static inline struct gi_shape gi_job_shape(const struct gi_plan *plan, const struct gi_job *job)
{
    return gi_node_frame(&plan->graph.nodes[gi_job_stage(plan, job)->result], job->position)->shape;
}

/* The same, with the channels of all the frames that it stores. */
static inline struct gi_shape gi_job_stored_shape(const struct gi_plan *plan,
                                                  const struct gi_job *job)
{
    struct gi_shape shape = gi_job_shape(plan, job);
    shape.channels *=
        gi_node_results(&plan->graph.nodes[gi_job_stage(plan, job)->result], job->position);
    return shape;
}

/* The job's bands start at multiples of this. */
int gi_job_row_step(const struct gi_plan *plan, const struct gi_job *job);

/* How many of the job's rows one worker takes at a time. */
int gi_job_task_rows(const struct gi_plan *plan, const struct gi_job *job);
/* How many rows each part has if the job is split into about `splits` parts. */
int gi_job_split_rows(const struct gi_plan *plan, const struct gi_job *job, int splits);

#endif

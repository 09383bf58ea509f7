/* The jobs that the outputs need, listed so that each comes after those that it depends on. */
#ifndef GI_CORE_PLAN_JOBS_H
#define GI_CORE_PLAN_JOBS_H

#include "core/plan/bands.h"
#include "core/plan/outputs.h"
#include "core/plan/settings.h"

/* One stage's work on one frame. A reduction's job takes in some or all members of a group. */
struct gi_job {
    int stage;
    int position;
    int first_member, frame_count;
    int output, page; /* that it saves; -1 if its result is for other jobs */

    /* A range of gi_jobs.needs: the job behind each fetch of each member, then those behind a frame
     * operation's further inputs, and then `extra`, if any. */
    size_t first_need;
    int need_count;
    int extra; /* the job that gives a fold's total so far, or a saved frame's range; or -1 */
    int after; /* a job that must start first, since its rows come first in the file; or -1 */
    int users;

    /* A job of `rolling` also computes the results of the next `followers` jobs, which have no
     * members and no tasks. `window` is where each one's window starts among that job's members. */
    int followers, window;
};

struct gi_jobs {
    struct gi_job *all;
    int count;
    int *stage_counts; /* how many jobs each stage has */
    int *needs;
    size_t need_count;
};

/* The series position at which the stage's instructions run for the job's member `i`. */
static inline int gi_member_position(const struct gi_graph *graph, const struct gi_stage *stage,
                                     const struct gi_job *job, int i)
{
    return stage->reduces ? graph->nodes[stage->result].members[job->first_member + i]
                          : job->position;
}

/* Call gi_jobs_free also after a failure. */
bool gi_jobs_list(const struct gi_graph *graph, const struct gi_stages *stages,
                  const struct gi_outputs *outputs, const struct gi_settings *settings,
                  struct gi_jobs *jobs, struct gi_error *err);
void gi_jobs_free(struct gi_jobs *jobs);

#endif

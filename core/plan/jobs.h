/* The work that the outputs need, as a list in which each job comes after those it needs. */
#ifndef GI_CORE_PLAN_JOBS_H
#define GI_CORE_PLAN_JOBS_H

#include "core/plan/bands.h"
#include "core/plan/outputs.h"
#include "core/plan/settings.h"

/* One stage's work on one frame, which may take in a run of a group's members. */
struct gi_job {
    int stage;
    int position;
    int first_member, frame_count;
    int output, page; /* that it saves; -1 if it keeps its result for other jobs */

    /* The jobs behind each frame's fetches, frame after frame, and then `extra` if it is one. */
    size_t first_need;
    int need_count;
    int extra; /* a fold's total so far, or the measure of a saved frame's range; or -1 */
    int after; /* a job that must be under way first, since its rows come first in the file; or -1
                */
    int users;
};

struct gi_jobs {
    struct gi_job *all;
    int count;
    int *stage_counts; /* of jobs */
    int *needs;
    size_t need_count;
};

/* The position of the frames that go through the stage's items for the job's member `i`. */
static inline int gi_member_position(const struct gi_graph *graph, const struct gi_stage *stage,
                                     const struct gi_job *job, int i)
{
    return stage->reduces ? graph->nodes[stage->result].members[job->first_member + i]
                          : job->position;
}

/* `jobs` needs gi_jobs_free either way. */
bool gi_jobs_list(const struct gi_graph *graph, const struct gi_stages *stages,
                  const struct gi_outputs *outputs, const struct gi_settings *settings,
                  struct gi_jobs *jobs, struct gi_error *err);
void gi_jobs_free(struct gi_jobs *jobs);

#endif

/* Hands the plan's jobs to workers as tasks, which are ranges of rows, earliest job first.
 *
 * A job starts only when those it needs are done, so no worker ever waits for another's pixels. */
#ifndef GI_CORE_RUN_SCHEDULER_H
#define GI_CORE_RUN_SCHEDULER_H

#include <stdatomic.h>

#include "core/plan/plan.h"
#include "core/run/store.h"

/* What a job leaves for the jobs that need it. */
struct gi_result {
    struct gi_store *store;    /* of its frames, or of records that exceed the plan */
    atomic_bool is_incomplete; /* set by a worker of `rolling` that goes on with other results */
    /* Set by the worker of a frame operation. */
    struct gi_records *records; /* one for each result */
    const char *warning;        /* it outlasts the records */
};

struct gi_task {
    const struct gi_job *job;
    struct gi_rows rows;
    bool failed;             /* may be set from the start; then the worker only finishes the task */
    struct gi_error fault;   /* GI_OK if a needed job failed, or the run is stopping */
    const char *failed_file; /* or NULL */
};

struct gi_scheduler {
    const struct gi_plan *plan;
    struct gi_stores stores;
    atomic_bool stopped;
    const atomic_int *interrupt; /* or NULL */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct gi_job_progress *progress;
    int first_open;        /* all earlier jobs are wholly handed out */
    uint64_t record_bytes; /* of finished jobs */
    int frameless_waiters; /* waiting workers that cannot take every job */
    int running_users;     /* tasks under way whose jobs will free stores */
};

void gi_scheduler_start(struct gi_scheduler *scheduler, const struct gi_plan *plan,
                        const atomic_int *interrupt);
void gi_scheduler_end(struct gi_scheduler *scheduler);

/* Waits for a task, which holds whole frames only if the worker `holds_frames`. False when there
 * are no more. */
bool gi_scheduler_next(struct gi_scheduler *scheduler, bool holds_frames, struct gi_task *task);

enum gi_job_outcome { GI_JOB_GOES_ON, GI_JOB_DONE, GI_JOB_FAILED };
enum gi_job_outcome gi_scheduler_finish(struct gi_scheduler *scheduler, const struct gi_task *task,
                                        bool ok);

/* Whether any task is still to be handed out. */
bool gi_scheduler_has_more(struct gi_scheduler *scheduler);

/* Hands out nothing more. */
void gi_scheduler_stop(struct gi_scheduler *scheduler);

static inline bool gi_scheduler_is_stopping(const struct gi_scheduler *scheduler)
{
    return scheduler->stopped || (scheduler->interrupt && *scheduler->interrupt);
}

/* For a worker whose job needs this one. Only a job of `rolling` runs although one has failed. */
bool gi_scheduler_has_failed(const struct gi_scheduler *scheduler, int job);

/* For a worker whose job has one result: room for its records in a store, where they share the
 * budget and the scratch file with frames. */
double *gi_scheduler_store_records(struct gi_scheduler *scheduler, struct gi_result *result,
                                   size_t count, struct gi_error *err);

/* For a worker with a task of this job, or of one that needs it. */
struct gi_result *gi_scheduler_result(struct gi_scheduler *scheduler, int job);

#endif

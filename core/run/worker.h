/* The state of one worker thread, which carries bands through stages on the CPU or a GPU. */
#ifndef GI_CORE_RUN_WORKER_H
#define GI_CORE_RUN_WORKER_H

#include "core/formats/reader.h"
#include "core/plan/materialize.h"
#include "core/run/gpu.h"
#include "core/run/output_files.h"

#include "core/run/scheduler.h"
#include "core/run/transfer.h"

/* The open file of a read instruction, and the rows that its staging buffer still holds. */
struct gi_read_cursor {
    struct gi_reader *reader;
    int file, page;
    struct gi_rows held;
    void *samples;
    size_t capacity;
};

struct gi_worker {
    const struct gi_plan *plan;
    struct gi_scheduler *scheduler;
    struct gi_output_files *files;
    struct gi_gpu *gpu;

    struct gi_queue *queue;
    const struct gi_bands *bands;

    enum gi_phase phase;
    double phase_start, seconds[GI_PHASES];
    double store_seconds; /* the part of the compute phase in which `rolling` stored its results */
    uint64_t bytes;       /* of samples, read and written */
    const struct gi_input *first_rounded; /* as in struct gi_outcome */

    /* The current task. */
    const char *failed_file;
    const struct gi_job *job;
    const struct gi_stage *stage;
    const struct gi_stage_bands *stage_bands;
    struct gi_view *views;          /* by instruction */
    struct gi_rows *needs;          /* by instruction */
    struct gi_read_cursor *cursors; /* by read */
    bool result_is_finite; /* set if the last kernel saw that its output has no NaN or Inf */
};

static inline const struct gi_node *gi_worker_node(const struct gi_worker *worker)
{
    return &worker->plan->graph.nodes[worker->stage->result];
}

/* The job behind one of the stage's fetches, for one of the job's members. */
static inline int gi_worker_needed_job(const struct gi_worker *worker, int member, int fetch)
{
    size_t need = (size_t)member * (size_t)worker->stage->fetch_count + (size_t)fetch;
    return worker->plan->jobs.needs[worker->job->first_need + need];
}

/* The records that a GI_FETCH_NUMBERS instruction stands for. */
static inline const struct gi_records *gi_worker_records(const struct gi_worker *worker, int member,
                                                         const struct gi_instruction *fetch)
{
    int job = gi_worker_needed_job(worker, member, fetch->source);
    int rank = gi_node_rank(&worker->plan->graph.nodes[fetch->node],
                            gi_job_input(worker->plan, worker->job, member));
    return &gi_scheduler_result(worker->scheduler, job)->records[rank];
}

/* Where the current job leaves its result. */
static inline struct gi_result *gi_worker_result(const struct gi_worker *worker)
{
    return gi_scheduler_result(worker->scheduler, (int)(worker->job - worker->plan->jobs.all));
}

/* Charges the time from now on to this phase. */
void gi_worker_enter(struct gi_worker *worker, enum gi_phase phase);

typedef bool gi_band_fn(struct gi_worker *, struct gi_rows, void *context, struct gi_error *);

/* Cuts the rows into bands. If the run is stopping, it returns false without setting `err`. */
bool gi_each_band(struct gi_worker *worker, struct gi_rows rows, gi_band_fn *handle, void *context,
                  struct gi_error *err);

/* Makes room in a slot for these rows of the node's frame, or for `capacity` rows if that is more.
 */
bool gi_band_reserve(struct gi_worker *worker, int slot, const struct gi_node *node,
                     struct gi_shape shape, struct gi_rows rows, int capacity, struct gi_view *view,
                     struct gi_error *err);

#endif

/* One thread's means to carry bands through a stage, on whichever device its lane is. */
#ifndef GI_CORE_RUN_WORKER_H
#define GI_CORE_RUN_WORKER_H

#include "core/formats/reader.h"
#include "core/plan/materialize.h"
#include "core/run/gpu.h"
#include "core/run/output_files.h"
#include "core/run/overlap.h"
#include "core/run/scheduler.h"
#include "core/run/transfer.h"

/* A read item's file, and the rows of it that its staging buffer still holds. */
struct gi_read_cursor {
    struct gi_reader *reader;
    int file, page;
    struct gi_rows held;
    void *samples;
    size_t capacity;
};

/* What a task remembers from one band to the next. */
struct gi_task_state {
    struct gi_read_cursor *cursors; /* by read */
    struct gi_overlap *overlaps;    /* by item */
    struct gi_rows *held;           /* by item: the rows in its overlap */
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
    uint64_t bytes;                       /* of samples, read and written */
    const struct gi_input *first_rounded; /* as in struct gi_outcome */

    /* Of the task in hand. */
    const char *failed_file;
    const struct gi_job *job;
    const struct gi_stage *stage;
    const struct gi_stage_bands *stage_bands;
    struct gi_view *views; /* by item */
    struct gi_rows *needs; /* by item */
    struct gi_rows *fresh; /* by item: those of its needs that the trail lacks */
    struct gi_task_state state;
    bool result_is_finite; /* if the last kernel happened to see so */
};

static inline const struct gi_node *gi_worker_node(const struct gi_worker *worker)
{
    return &worker->plan->graph.nodes[worker->stage->result];
}

/* The job behind one of the stage's fetches, for one of the job's members. */
static inline int gi_worker_needed_job(const struct gi_worker *worker, int member, int port)
{
    size_t need = (size_t)member * (size_t)worker->stage->fetch_count + (size_t)port;
    return worker->plan->jobs.needs[worker->job->first_need + need];
}

static inline struct gi_result *gi_worker_need(const struct gi_worker *worker, int member, int port)
{
    return gi_scheduler_result(worker->scheduler, gi_worker_needed_job(worker, member, port));
}

typedef bool gi_band_fn(struct gi_worker *, struct gi_rows, void *context, struct gi_error *);

/* reducing.c, measuring.c and packing.c: what each kind of stage does with its bands. The caller
 * frees the numbers either way. */
gi_band_fn gi_fold_band, gi_gather_band;
bool gi_measure_frame(struct gi_worker *worker, double **numbers, struct gi_error *err);
bool gi_save_rows(struct gi_worker *worker, struct gi_rows rows, struct gi_error *err);

/* task.c. A run that is stopping makes the first fail without a cause. */
bool gi_each_band(struct gi_worker *worker, struct gi_rows rows, gi_band_fn *handle, void *context,
                  struct gi_error *err);
void gi_worker_enter(struct gi_worker *worker, enum gi_phase phase);
/* Tasks that go abreast take turns, a band each. */
void gi_worker_do(struct gi_worker *worker, struct gi_task *tasks, int count);

/* band.c. Runs the stage's items for these rows of one of the job's members. The result may or may
 * not be in `place`, a view of just those rows, which may be NULL. */
bool gi_band_compute(struct gi_worker *worker, int member, struct gi_rows rows,
                     const struct gi_view *place, struct gi_view *result, struct gi_error *err);

/* Room in a slot for these rows of the node's frame, and for `capacity` rows if that is more. */
bool gi_band_reserve(struct gi_worker *worker, int slot, const struct gi_node *node,
                     struct gi_shape shape, struct gi_rows rows, int capacity, struct gi_view *view,
                     struct gi_error *err);

/* Gives the call its working space. */
bool gi_band_temp(struct gi_worker *worker, const struct gi_kernel *kernel, struct gi_size in,
                  int out_rows, struct gi_call *call, struct gi_error *err);

/* Launches `call` for each channel of `out`, with the planes filled in. */
bool gi_band_launch(struct gi_worker *worker, const struct gi_kernel *kernel, struct gi_call call,
                    const struct gi_view *const *in, const struct gi_view *out,
                    struct gi_error *err);

/* leaves.c. `view` comes with room for the rows, and may leave pointing to where they already are.
 */
bool gi_band_read(struct gi_worker *worker, const struct gi_instruction *instruction, int position,
                  struct gi_view *view, struct gi_error *err);
bool gi_band_fetch(struct gi_worker *worker, int job, int staging, struct gi_view *view,
                   struct gi_error *err);
/* The rows as the file stores them, on the host until the item's next read. */
bool gi_band_read_samples(struct gi_worker *worker, const struct gi_instruction *instruction,
                          int position, struct gi_rows rows, struct gi_span columns,
                          struct gi_block *samples, struct gi_error *err);
/* Copies the rows into the store of the job in hand, unless they are there. */
bool gi_band_store(struct gi_worker *worker, const struct gi_view *view, struct gi_error *err);
/* Waits for the lane. `home` is the view itself, or a copy of it on the host. */
bool gi_download_view(struct gi_queue *queue, const struct gi_view *view, struct gi_view *host,
                      struct gi_error *err);

#endif

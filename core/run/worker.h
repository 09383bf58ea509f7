/* One thread's means to carry bands through a stage, on whichever device its lane is. */
#ifndef GI_CORE_RUN_WORKER_H
#define GI_CORE_RUN_WORKER_H

#include "core/io/reader.h"
#include "core/plan/keeping.h"
#include "core/run/gpu.h"
#include "core/run/saving.h"
#include "core/run/scheduler.h"

/* The lane's buffers. */
enum {
    GI_SLOT_TEMP,
    GI_SLOT_SAMPLES, /* a file's rows, on their way in or out */
    GI_SLOT_COUNTS,
    GI_SLOT_ROUNDED,
    GI_SLOT_TOTALS, /* two, for a fold's ping-pong */
    GI_SLOT_ITEMS = GI_SLOT_TOTALS + 2,
};

/* The lane's staging buffers. */
enum {
    GI_STAGING_ROUNDED,
    GI_STAGING_RESULT, /* two of each, so that one band is written while the next is computed */
    GI_STAGING_COUNTS = GI_STAGING_RESULT + 2,
    GI_STAGING_LEAVES =
        GI_STAGING_COUNTS + 2, /* one for each read of the stage, and then one for each fetch */
};

/* A read item's file, and the rows of it that its staging buffer still holds. */
struct gi_port {
    struct gi_reader *reader;
    int file, page;
    struct gi_rows held;
    void *samples;
    size_t capacity;
};

struct gi_worker {
    const struct gi_plan *plan;
    struct gi_scheduler *scheduler;
    struct gi_saving *saving;
    struct gi_gpu *gpu;

    struct gi_lane *lane;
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
    struct gi_port *ports; /* by read */
};

/* task.c */
void gi_worker_enter(struct gi_worker *worker, enum gi_phase phase);
/* Points the block to host memory, which has its contents once the lane has finished. */
bool gi_bring_home(struct gi_lane *lane, int staging, struct gi_block *block, struct gi_error *err);
bool gi_worker_do(struct gi_worker *worker, const struct gi_task *task, struct gi_error *err);

/* band.c. Runs the stage's items for these rows of the frame at `position`. The result may or may
 * not be in `place`, a view of just those rows, which may be NULL. */
bool gi_band_compute(struct gi_worker *worker, int position, struct gi_rows rows,
                     const struct gi_view *place, struct gi_view *result, struct gi_error *err);

/* Room in a slot for these rows of the node's frame, and for `capacity` rows if that is more. */
bool gi_band_reserve(struct gi_worker *worker, int slot, const struct gi_node *node,
                     struct gi_shape shape, struct gi_rows rows, int capacity, struct gi_view *view,
                     struct gi_error *err);

/* Launches `call` for each channel of `out`, with the planes filled in. */
bool gi_band_launch(struct gi_worker *worker, const struct gi_kernel *kernel, struct gi_call call,
                    const struct gi_view *const *in, const struct gi_view *out,
                    struct gi_error *err);

/* leaves.c. `view` comes with room for the rows, and may leave pointing to where they already are.
 */
bool gi_band_read(struct gi_worker *worker, const struct gi_item *item, int position,
                  struct gi_view *view, struct gi_error *err);
bool gi_band_fetch(struct gi_worker *worker, int job, int staging, struct gi_view *view,
                   struct gi_error *err);
/* Copies the rows into the store of the job in hand, unless they are there. */
bool gi_band_keep(struct gi_worker *worker, const struct gi_view *view, struct gi_error *err);
void gi_close_ports(struct gi_worker *worker);

#endif

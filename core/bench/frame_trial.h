/* Runs a frame operation on given frames, outside any pipeline, for tests and benchmarks. */
#ifndef GI_CORE_BENCH_FRAME_TRIAL_H
#define GI_CORE_BENCH_FRAME_TRIAL_H

#include "core/backend/frame_runner.h"

/* On the host, without padding: frame after frame, and in each frame channel after channel. */
struct gi_host_frames {
    struct gi_shape shape;
    int count;
    const float *samples;
};

struct gi_frame_task {
    const struct gi_frame_op *op;
    const void *args;
    struct gi_host_frames in[GI_MAX_INPUTS]; /* ends at a count of 0 */
};

/* It must stay where it is while it is open. */
struct gi_frame_trial {
    const struct gi_frame_task *task;
    struct gi_arena arena;
    struct gi_frame_runner runner;
    struct gi_image *in[GI_MAX_INPUTS], *out;
    struct gi_shape out_shape;
    int out_count;
};

/* Reserves the memory and uploads the inputs. Close the trial even after a failure. */
bool gi_frame_trial_open(struct gi_frame_trial *, const struct gi_frame_task *, struct gi_queue *,
                         int threads, struct gi_error *);
/* Queues one run. It may be repeated. */
void gi_frame_trial_start(struct gi_frame_trial *);
/* Waits, and gives the resulting frames laid out as gi_host_frames, or all the records' values.
 * The caller frees them. NULL means a failure, whose cause is in the error given to `open`. */
void *gi_frame_trial_result(struct gi_frame_trial *, size_t *bytes);
/* Releases the queue's buffers. */
void gi_frame_trial_close(struct gi_frame_trial *);

/* The position of the first number that differs in two results, or -1. Any NaN equals any other. */
int64_t gi_frame_results_differ(const struct gi_frame_op *, const void *a, const void *b,
                                size_t bytes);

#endif

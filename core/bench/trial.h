/* One case at one size: its seeded inputs, and the right answer for some bands of its output. */
#ifndef GI_CORE_BENCH_TRIAL_H
#define GI_CORE_BENCH_TRIAL_H

#include "core/backend/backend.h"
#include "core/base/memory.h"
#include "core/bench/cases.h"

enum { GI_TRIAL_BANDS = 3 }; /* top, middle and bottom */

struct gi_trial {
    const struct gi_bench_case *bench_case;
    struct gi_size in, out; /* a stack's frames lie one below the other */
    struct gi_rows bands[GI_TRIAL_BANDS];
    /* Each input repeats a tile of random rows, as gigabytes of random numbers are slow. */
    struct gi_buffer tiles[GI_MAX_INPUTS];
    struct gi_buffer expected[GI_TRIAL_BANDS], actual;
};

/* Free `trial` even after a failure. */
bool gi_trial_init(struct gi_trial *trial, const struct gi_bench_case *bench_case,
                   struct gi_size size, struct gi_error *err);
void gi_trial_free(struct gi_trial *trial);

/* Prepares a whole-frame call in the queue's buffers. Fills the inputs, and sets the checked bands
 * of the output to NaN, so that pixels from an earlier run cannot pass. */
bool gi_trial_load(struct gi_trial *trial, struct gi_queue *queue, struct gi_call *call,
                   struct gi_error *err);

/* Queues `kernel`, or the plain copy for NULL. */
bool gi_trial_launch(struct gi_queue *queue, const struct gi_kernel *kernel, struct gi_call *call,
                     struct gi_error *err);

/* Fails with GI_DIFFERENT, naming the first wrong pixel, if a band differs from the reference. */
bool gi_trial_check(struct gi_trial *trial, struct gi_queue *queue, const struct gi_call *call,
                    struct gi_error *err);

/* The least that a run must read and write. */
double gi_trial_bytes(const struct gi_trial *trial);

#endif

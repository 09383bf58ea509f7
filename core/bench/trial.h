/* One case at one size: its seeded inputs, and the right answer for some bands of its output. */
#ifndef GI_CORE_BENCH_TRIAL_H
#define GI_CORE_BENCH_TRIAL_H

#include "core/backend/backend.h"
#include "core/base/memory.h"
#include "core/bench/cases.h"

enum { GI_TRIAL_BANDS = 3 }; /* top, middle and bottom */

struct gi_trial {
    const struct gi_bench_case *bench_case;
    struct gi_size in, out; /* the frames of a gathering lie one below the other */
    struct gi_rows bands[GI_TRIAL_BANDS];
    /* Each input repeats a tile of random rows: making gigabytes would take longer than the rest.
     */
    struct gi_buffer tiles[GI_MAX_INPUTS];
    struct gi_buffer expected[GI_TRIAL_BANDS], actual;
};

/* `trial` needs gi_trial_free either way. */
bool gi_trial_init(struct gi_trial *trial, const struct gi_bench_case *bench_case,
                   struct gi_size size, struct gi_error *err);
void gi_trial_free(struct gi_trial *trial);

/* Makes a call over whole frames in the lane's buffers, with the inputs filled in and NaN in the
 * bands of the output, so that pixels left by an earlier run cannot pass. */
bool gi_trial_load(struct gi_trial *trial, struct gi_queue *queue, struct gi_call *call,
                   struct gi_error *err);

/* Queues `kernel`, or the plain copy for NULL. */
bool gi_trial_launch(struct gi_queue *queue, const struct gi_kernel *kernel, struct gi_call *call,
                     struct gi_error *err);

/* Fails with GI_DIFFERENT, and the first wrong pixel, unless the bands hold the reference's bits.
 */
bool gi_trial_check(struct gi_trial *trial, struct gi_queue *queue, const struct gi_call *call,
                    struct gi_error *err);

/* The least that a run must read and write. */
double gi_trial_bytes(const struct gi_trial *trial);

#endif

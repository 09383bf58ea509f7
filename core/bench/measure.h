/* Checks and times one variant of a trial. */
#ifndef GI_CORE_BENCH_MEASURE_H
#define GI_CORE_BENCH_MEASURE_H

#include "core/bench/trial.h"

enum gi_bench_outcome { GI_BENCH_TIMED, GI_BENCH_UNAVAILABLE, GI_BENCH_WRONG };

struct gi_bench_row {
    const char *label, *op; /* `op` is NULL for the copy */
    const char *variant;    /* the GPU's read path, or the vector level */
    enum gi_bench_outcome outcome;
    char *reason; /* why it was not timed */
    int runs;
    double seconds;          /* the median of the runs */
    double bytes_per_second; /* read plus written */
};

/* Runs `study`, or the trial's kernel for NULL, and fills in the row from `outcome` on. A wrong
 * result or too large a frame is an outcome, not a failure. Releases the queue's buffers. */
bool gi_bench_measure(struct gi_trial *trial, struct gi_queue *queue, const struct gi_study *study,
                      struct gi_bench_row *row, struct gi_error *err);

/* Sets the row's `runs` and `seconds` from the time that the queue spends on what `work` queues. */
typedef bool gi_bench_work(void *context, struct gi_error *err);
bool gi_bench_time(struct gi_queue *queue, gi_bench_work *work, void *context,
                   struct gi_bench_row *row, struct gi_error *err);

/* Sets the row's outcome. False if `err` is a failure of the whole benchmark, not of this row. */
bool gi_bench_conclude(bool timed, struct gi_bench_row *row, const struct gi_error *err);

#endif

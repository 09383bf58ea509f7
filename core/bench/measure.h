/* Checks and times one way of running a trial. */
#ifndef GI_CORE_BENCH_MEASURE_H
#define GI_CORE_BENCH_MEASURE_H

#include "core/bench/bench.h"
#include "core/bench/trial.h"

/* Runs the study, or the trial's own kernel for NULL, and fills in the row from `outcome` on. A
 * wrong result or a frame past the device's limits is an outcome, not a failure. The lane is left
 * without buffers. */
bool gi_bench_measure(struct gi_trial *trial, struct gi_queue *queue, const struct gi_study *study,
                      struct gi_bench_row *row, struct gi_error *err);

#endif

/* The life of each output file: opened by its first rows, and named after its last. */
#ifndef GI_CORE_RUN_SAVING_H
#define GI_CORE_RUN_SAVING_H

#include "core/plan/plan.h"
#include "core/run/outcome.h"

struct gi_saving {
    const struct gi_plan *plan;
    const struct gi_audience *audience;
    struct gi_output_progress *progress;
};

void gi_saving_start(struct gi_saving *saving, const struct gi_plan *plan,
                     const struct gi_audience *audience);
/* Discards whatever is unfinished, and tells what was written. */
void gi_saving_end(struct gi_saving *saving, struct gi_outcome *outcome);

/* `counts` are those of packing these rows. Does nothing if the output has been given up. */
bool gi_saving_write(struct gi_saving *saving, const struct gi_job *job, struct gi_rows rows,
                     void *samples, const uint64_t *counts, struct gi_error *err);

/* Some of its rows will never come, so nothing may wait for them. */
void gi_saving_give_up(struct gi_saving *saving, int output);

/* To be called once for every job, saving or not. Names the files that were waiting for it. */
bool gi_saving_job_over(struct gi_saving *saving, const struct gi_job *job, bool ok,
                        struct gi_error *err);

#endif

/* Gets a pipeline ready to run, and runs it. */
#ifndef GI_CORE_RUN_RUN_H
#define GI_CORE_RUN_RUN_H

#include "core/resume/transaction.h"
#include "core/run/outcome.h"

/* It points into itself, so it must not move. */
struct gi_run {
    struct gi_plan plan;
    struct gi_transaction transaction; /* zero unless the purpose is GI_PURPOSE_RUN */
    struct gi_input_locks input_locks;
    struct gi_outcome outcome;
};

/* In prepare.c. Plans, locks the inputs that the run will replace, and leaves out what --resume
 * finds done. On false, the outcome has the failure. Call gi_run_free either way. */
bool gi_run_prepare(const struct gi_pipeline *pipeline, const struct gi_settings *settings,
                    struct gi_run *run);
void gi_run_free(struct gi_run *run);

/* run.c */
void gi_run_execute(struct gi_run *run, const struct gi_callbacks *callbacks);

#endif

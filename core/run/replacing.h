/* When an input may be replaced: only once every output that needs it is safe on the disk. Until
 * then, a run that is killed could not be finished without it. */
#ifndef GI_CORE_RUN_REPLACING_H
#define GI_CORE_RUN_REPLACING_H

#include <pthread.h>

#include "core/plan/plan.h"

struct gi_replacing {
    const struct gi_plan *plan;
    pthread_mutex_t lock;
    struct gi_job_debt *jobs;
    int *last_job; /* by output, counting from 1 */
    int *holds;    /* by output: 1 until it is itself safe, and 1 for each read that is not */
};

void gi_replacing_start(struct gi_replacing *replacing, const struct gi_plan *plan);
void gi_replacing_end(struct gi_replacing *replacing);

/* Says that an output is safe. Calls `allow` for each one that may now replace its input. */
void gi_replacing_settle(struct gi_replacing *replacing, int output,
                         void (*allow)(void *context, int output), void *context);

#endif

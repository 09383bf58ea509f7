/* Delays replacing an input until every output that reads it is on the disk. Otherwise a killed run
 * could not be resumed. */
#ifndef GI_CORE_RUN_REPLACING_H
#define GI_CORE_RUN_REPLACING_H

#include <pthread.h>

#include "core/plan/plan.h"

struct gi_replacing {
    const struct gi_plan *plan;
    pthread_mutex_t lock;
    struct gi_job_debt *jobs;
    int *last_job; /* by output, counting from 1 */
    int *holds; /* by output: 1 until it is finished, plus 1 for each unfinished reader of its input
                 */
};

void gi_replacing_start(struct gi_replacing *replacing, const struct gi_plan *plan);
void gi_replacing_end(struct gi_replacing *replacing);

/* Marks an output as on the disk. Calls `allow` for each output that may now replace its input. */
void gi_replacing_settle(struct gi_replacing *replacing, int output,
                         void (*allow)(void *context, int output), void *context);

#endif

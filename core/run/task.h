/* Runs one task, which is some rows of a job, by handing it to its stage's sink. */
#ifndef GI_CORE_RUN_TASK_H
#define GI_CORE_RUN_TASK_H

#include "core/run/worker.h"

void gi_task_run(struct gi_worker *worker, struct gi_task *task);

#endif

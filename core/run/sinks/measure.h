/* The sink that turns a frame into numbers. */
#ifndef GI_CORE_RUN_SINKS_MEASURE_H
#define GI_CORE_RUN_SINKS_MEASURE_H

#include "core/run/worker.h"

/* The caller frees the numbers, also after a failure. */
bool gi_measure_frame(struct gi_worker *worker, double **numbers, struct gi_error *err);

#endif

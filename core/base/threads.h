#ifndef GI_CORE_BASE_THREADS_H
#define GI_CORE_BASE_THREADS_H

#include "kernels/common.h"

/* Calls body(context, 0..count-1) on `count` threads, the caller's included, and joins them. If a
 * thread cannot be created, the remaining calls are dropped; call 0 always runs. */
void gi_run_threads(int count, void (*body)(void *context, int thread), void *context);

/* Calls body(context, item) for every item, starting them in order, on up to `threads`. */
void gi_parallel_for(int threads, size_t count, void (*body)(void *context, size_t item),
                     void *context);

/* A monotonic clock. */
double gi_seconds(void);

#endif

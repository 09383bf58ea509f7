#ifndef GI_CORE_BASE_THREADS_H
#define GI_CORE_BASE_THREADS_H

#include "kernels/common.h"

/* Calls body(context, 0..count-1), each on a thread of its own, the caller's included, and waits.
 * If the system runs out of threads, fewer calls are made; call 0 always is. */
void gi_run_threads(int count, void (*body)(void *context, int thread), void *context);

/* Calls body(context, item) for every item, in rising order of start, on up to `threads`. */
void gi_parallel_for(int threads, size_t count, void (*body)(void *context, size_t item),
                     void *context);

/* A monotonic clock. */
double gi_seconds(void);

#endif

/* A run's use of the GPU: its workers' queues, and a cache of the frames that they all read. */
#ifndef GI_CORE_RUN_GPU_H
#define GI_CORE_RUN_GPU_H

#include "core/plan/plan.h"
#include "core/run/slabs.h"
#include "core/run/store.h"

/* Start it zeroed. */
struct gi_gpu {
    struct gi_gpu_info info;
    struct gi_bands bands;
    struct gi_slabs slabs;

    pthread_mutex_t lock; /* guards the cache */
    struct gi_queue *cache_queue;
    int cache_slots;
    uint64_t cache_bytes_left;
};

/* Waits for CUDA to start. Call gi_gpu_close also after a failure. */
bool gi_gpu_open(struct gi_gpu *gpu, const struct gi_plan *plan, int most_workers,
                 struct gi_error *err);
struct gi_queue *gi_gpu_worker_queue(const struct gi_gpu *gpu, const struct gi_settings *settings,
                                     int worker, struct gi_error *err);
void gi_gpu_close(struct gi_gpu *gpu);

/* The store's frame on the device, uploaded on the first call. Its data is NULL if there is no room
 * for it. */
bool gi_gpu_cache(struct gi_gpu *gpu, struct gi_store *store, struct gi_view *whole,
                  struct gi_error *err);

#endif

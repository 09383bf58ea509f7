#include "core/run/gpu.h"

#include "core/backend/arena.h"
#include "core/plan/budget.h"
#include "core/run/cuda_start.h"

bool gi_gpu_open(struct gi_gpu *gpu, const struct gi_plan *plan, int most_workers,
                 struct gi_error *err)
{
    const struct gi_settings *settings = plan->settings;
    uint64_t free_bytes;
    if (!gi_cuda_start_result(&gpu->info, &free_bytes, err))
        return false;
    gpu->cache_queue = gi_gpu_queue(settings->gpu, settings->reads, NULL, err);
    if (!gpu->cache_queue)
        return false;
    pthread_mutex_init(&gpu->lock, NULL);
    struct gi_band_limits limits = { .on_device = true,
                                     .memory_bytes = GI_MIN(settings->memory_bytes, free_bytes),
                                     .threads = plan->host_bands.workers,
                                     .max_rows = gpu->cache_queue->max_rows };
    gpu->cache_bytes_left = gi_budget(limits.memory_bytes, GI_BUDGET_FRAMES);
    return gi_bands_choose(&plan->graph, &plan->stages, limits, &gpu->bands, err) &&
           gi_slabs_open(&gpu->slabs, gpu->cache_queue, gpu->cache_slots++,
                         GI_MIN(most_workers, gpu->bands.workers), gpu->bands.bytes,
                         limits.memory_bytes, err);
}

struct gi_queue *gi_gpu_worker_queue(const struct gi_gpu *gpu, const struct gi_settings *settings,
                                     int worker, struct gi_error *err)
{
    struct gi_queue_slabs slabs = gi_slabs_for(&gpu->slabs, worker);
    return gi_gpu_queue(settings->gpu, settings->reads, gi_separate_buffers() ? NULL : &slabs, err);
}

void gi_gpu_close(struct gi_gpu *gpu)
{
    if (gpu->cache_queue) {
        gpu->cache_queue->api->destroy(gpu->cache_queue);
        pthread_mutex_destroy(&gpu->lock);
    }
    gi_slabs_close(&gpu->slabs);
    gi_bands_free(&gpu->bands);
}

static bool upload(struct gi_gpu *gpu, struct gi_store *store, struct gi_error *err)
{
    struct gi_queue *queue = gpu->cache_queue;
    const struct gi_view *host = &store->whole;
    struct gi_shape shape = gi_view_shape(host);
    struct gi_block from = gi_view_block(host, 0);
    from.rows *= (size_t)shape.channels;
    struct gi_block to = from;
    uint64_t bytes = gi_device_pitch(from.row_bytes) * from.rows;
    if (!from.data || bytes > gpu->cache_bytes_left)
        return true;
    gpu->cache_bytes_left -= bytes;
    if (!queue->api->reserve(queue, gpu->cache_slots++, &to, err) ||
        !queue->api->copy(queue, GI_TO_DEVICE, to, from, err) || !queue->api->finish(queue, err))
        return false;
    store->on_device = gi_view_of(to, shape, host->plane.rows, shape.height);
    return true;
}

bool gi_gpu_cache(struct gi_gpu *gpu, struct gi_store *store, struct gi_view *whole,
                  struct gi_error *err)
{
    pthread_mutex_lock(&gpu->lock);
    bool ok = store->on_device.plane.data || upload(gpu, store, err);
    *whole = store->on_device;
    pthread_mutex_unlock(&gpu->lock);
    return ok;
}

/* What a build without CUDA answers when asked for a GPU. */
#include "core/backend/backend.h"

#if !GI_WITH_CUDA

static bool absent(struct gi_error *err)
{
    return gi_fail(err, GI_BAD_DEVICE, "no GPU: this gpuimg was built without CUDA");
}

bool gi_gpu_count(int *count, struct gi_error *err)
{
    *count = 0;
    return absent(err);
}

bool gi_gpu_describe(int gpu, struct gi_gpu_info *info, struct gi_error *err)
{
    (void)gpu, (void)info;
    return absent(err);
}

bool gi_gpu_start(int gpu, uint64_t *free_bytes, struct gi_error *err)
{
    (void)gpu;
    *free_bytes = 0;
    return absent(err);
}

bool gi_gpu_pin(void *data, size_t bytes, struct gi_error *err)
{
    (void)data, (void)bytes;
    return absent(err);
}

bool gi_gpu_unpin(void *data, struct gi_error *err)
{
    (void)data;
    return absent(err);
}

struct gi_queue *gi_gpu_queue(int gpu, enum gi_reads reads, const struct gi_queue_slabs *slabs,
                              struct gi_error *err)
{
    (void)gpu, (void)reads, (void)slabs;
    absent(err);
    return NULL;
}

bool gi_gpu_time(struct gi_queue *queue, bool (*work)(void *context, struct gi_error *),
                 void *context, double *seconds, struct gi_error *err)
{
    (void)queue, (void)work, (void)context;
    *seconds = 0;
    return absent(err);
}

#endif

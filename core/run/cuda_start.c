#include "core/run/cuda_start.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

static struct {
    pthread_mutex_t lock;
    pthread_cond_t settled;
    _Atomic enum gi_cuda_state cuda_state;
    int gpu;
    struct gi_gpu_info info;
    uint64_t free_bytes;
    struct gi_error err;
} start = { .lock = PTHREAD_MUTEX_INITIALIZER, .settled = PTHREAD_COND_INITIALIZER };

static void *start_cuda(void *unused)
{
    bool ok = gi_gpu_start(start.gpu, &start.free_bytes, &start.err) &&
              gi_gpu_describe(start.gpu, &start.info, &start.err);
    pthread_mutex_lock(&start.lock);
    start.cuda_state = ok ? GI_GPU_UP : GI_GPU_FAILED;
    pthread_cond_broadcast(&start.settled);
    pthread_mutex_unlock(&start.lock);
    return unused;
}

void gi_cuda_prepare(void)
{
    if (start.cuda_state != GI_GPU_COLD)
        return;
    /* Each connection adds to the start, and the workers' streams run no slower on one. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
}

void gi_cuda_start(int gpu)
{
    enum gi_cuda_state cold = GI_GPU_COLD;
    if (!atomic_compare_exchange_strong(&start.cuda_state, &cold, GI_GPU_STARTING))
        return;
    start.gpu = gpu;
    pthread_t thread;
    if (pthread_create(&thread, NULL, start_cuda, NULL) == 0)
        pthread_detach(thread);
    else
        start_cuda(NULL);
}

enum gi_cuda_state gi_cuda_state(void)
{
    return start.cuda_state;
}

bool gi_cuda_start_result(struct gi_gpu_info *info, uint64_t *free_bytes, struct gi_error *err)
{
    pthread_mutex_lock(&start.lock);
    while (start.cuda_state == GI_GPU_STARTING)
        pthread_cond_wait(&start.settled, &start.lock);
    pthread_mutex_unlock(&start.lock);
    *info = start.info;
    *free_bytes = start.free_bytes;
    *err = start.err;
    return start.cuda_state == GI_GPU_UP;
}

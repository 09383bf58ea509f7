/* A GPU as a queue: one stream, with pitched device buffers and pinned host buffers. */
#include <assert.h>

#include "core/backend/backend.h"
#include "core/backend/cuda/check.cuh"
#include "core/backend/cuda/pinned.cuh"
#include "core/backend/cuda/textures.cuh"
#include "core/base/memory.h"

struct buffers {
    gi_buffer *slots;
    int count;
    gi_slab slab;
    size_t slab_used;
};

struct gpu_queue {
    gi_queue queue;
    gi_reads reads;
    cudaStream_t stream;
    gi_textures textures;
    buffers device, pinned;
};

static gi_buffer *slot_of(buffers *list, int slot)
{
    for (; list->count <= slot; list->count++)
        list->slots = (gi_buffer *)gi_grow(list->slots, (size_t)list->count, sizeof(gi_buffer));
    return &list->slots[slot];
}

/* False if the slab has too little left. Slab memory is not reused before `release`, so queued work
 * may go on using an outgrown buffer. */
static bool cut_from_slab(buffers *list, size_t bytes, gi_buffer *buffer)
{
    bytes = GI_ROUND_UP(bytes, GI_DEVICE_ALIGN);
    if (bytes > list->slab.bytes - list->slab_used)
        return false;
    *buffer = { list->slab.data + list->slab_used, bytes };
    list->slab_used += bytes;
    return true;
}

static bool is_allocated(const buffers *list, const void *data)
{
    return data && (uintptr_t)data - (uintptr_t)list->slab.data >= list->slab.bytes;
}

static bool finish(gi_queue *queue, gi_error *err)
{
    return gi_cuda_ok(cudaStreamSynchronize(((gpu_queue *)queue)->stream), "finish its work", err);
}

static bool free_device(gpu_queue *gpu, gi_buffer *buffer, gi_error *err)
{
    void *data = buffer->data;
    *buffer = {};
    return !is_allocated(&gpu->device, data) ||
           (gi_textures_drop(&gpu->textures, gpu->stream, err) &&
            gi_cuda_ok(cudaFree(data), "free memory", err));
}

static bool free_pinned(gpu_queue *gpu, gi_buffer *buffer, gi_error *err)
{
    gi_buffer pinned = *buffer;
    *buffer = {};
    return !is_allocated(&gpu->pinned, pinned.data) ||
           (finish(&gpu->queue, err) && gi_pinned_free(pinned, err));
}

static bool allocate(gpu_queue *gpu, const gi_block *block, gi_buffer *buffer, gi_error *err)
{
    size_t pitch;
    if (!gi_cuda_ok(cudaMallocPitch(&buffer->data, &pitch, block->pitch, block->rows),
                    "allocate memory", err))
        return gi_error_wrap(err, "%zu more bytes are needed:", block->pitch * block->rows);
    buffer->capacity = pitch * block->rows;
    /* A row's last texel takes in padding, which should never be memory that nothing wrote. */
    return gi_cuda_ok(cudaMemsetAsync(buffer->data, 0, buffer->capacity, gpu->stream),
                      "clear memory", err);
}

static bool reserve(gi_queue *queue, int slot, gi_block *block, gi_error *err)
{
    gpu_queue *gpu = (gpu_queue *)queue;
    gi_buffer *buffer = slot_of(&gpu->device, slot);
    block->pitch = gi_device_pitch(block->row_bytes);
    size_t bytes = block->pitch * block->rows;
    bool ok = bytes <= buffer->capacity ||
              (free_device(gpu, buffer, err) &&
               (cut_from_slab(&gpu->device, bytes, buffer) || allocate(gpu, block, buffer, err)));
    block->data = buffer->data;
    return ok;
}

static void *staging(gi_queue *queue, int slot, size_t bytes, gi_error *err)
{
    gpu_queue *gpu = (gpu_queue *)queue;
    gi_buffer *buffer = slot_of(&gpu->pinned, slot);
    bool ok = bytes <= buffer->capacity ||
              (free_pinned(gpu, buffer, err) &&
               (cut_from_slab(&gpu->pinned, bytes, buffer) || gi_pinned_make(buffer, bytes, err)));
    return ok ? buffer->data : NULL;
}

static bool copy(gi_queue *queue, gi_direction direction, gi_block to, gi_block from, gi_error *err)
{
    static const cudaMemcpyKind kinds[] = { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost,
                                            cudaMemcpyDeviceToDevice };
    cudaStream_t stream = ((gpu_queue *)queue)->stream;
    bool one_run = from.rows == 1 || (to.pitch == from.row_bytes && from.pitch == from.row_bytes);
    cudaError_t code = one_run
                           ? cudaMemcpyAsync(to.data, from.data, from.row_bytes * from.rows,
                                             kinds[direction], stream)
                           : cudaMemcpy2DAsync(to.data, to.pitch, from.data, from.pitch,
                                               from.row_bytes, from.rows, kinds[direction], stream);
    return gi_cuda_ok(code, "copy pixels", err);
}

static bool clear(gi_queue *queue, gi_block block, gi_error *err)
{
    return gi_cuda_ok(cudaMemset2DAsync(block.data, block.pitch, 0, block.row_bytes, block.rows,
                                        ((gpu_queue *)queue)->stream),
                      "clear memory", err);
}

static inline bool apart(const gi_plane *a, const gi_plane *b)
{
    uintptr_t a_start = (uintptr_t)a->data, b_start = (uintptr_t)b->data;
    return a_start + a->pitch * (size_t)a->rows.count <= b_start ||
           b_start + b->pitch * (size_t)b->rows.count <= a_start;
}

static bool launch(gi_queue *queue, const gi_kernel *kernel, gi_call *call, gi_error *err)
{
    gpu_queue *gpu = (gpu_queue *)queue;
    call->stream = gpu->stream;
    call->temp.texture = 0;
    for (int i = 0; i < call->in_count; i++) {
        /* The texture cache does not see writes of the same launch. */
        assert(apart(&call->in[i], &call->out) && apart(&call->in[i], &call->temp));
        call->in[i].texture = 0;
    }
    if (gpu->reads == GI_READS_TEXTURE && !kernel->reads_samples &&
        !gi_textures_bind(&gpu->textures, kernel, call, err))
        return false;
    kernel->cuda(call);
    return gi_cuda_ok(cudaGetLastError(), "launch a kernel", err) ||
           gi_error_wrap(err, "%s:", kernel->name);
}

/* Only a GPU that has already failed, and said so, fails to free. */
static void release(gi_queue *queue)
{
    gpu_queue *gpu = (gpu_queue *)queue;
    gi_error repeated;
    for (int i = 0; i < gpu->device.count; i++)
        free_device(gpu, &gpu->device.slots[i], &repeated);
    for (int i = 0; i < gpu->pinned.count; i++)
        free_pinned(gpu, &gpu->pinned.slots[i], &repeated);
    finish(queue, &repeated);
    gpu->device.slab_used = gpu->pinned.slab_used = 0;
}

static void destroy(gi_queue *queue)
{
    gpu_queue *gpu = (gpu_queue *)queue;
    gi_error repeated;
    release(queue);
    if (gi_textures_drop(&gpu->textures, gpu->stream, &repeated))
        gi_cuda_ok(cudaStreamDestroy(gpu->stream), "close a stream", &repeated);
    free(gpu->device.slots);
    free(gpu->pinned.slots);
    free(gpu);
}

gi_queue *gi_gpu_queue(int number, gi_reads reads, const gi_queue_slabs *slabs, gi_error *err)
{
    static const gi_queue_api api = { reserve, staging, copy,    clear,
                                      launch,  finish,  release, destroy };
    gpu_queue *gpu = GI_NEW(gpu_queue, 1);
    if (!gi_cuda_ok(cudaSetDevice(number), "start", err) ||
        !gi_textures_init(&gpu->textures, number, err) ||
        !gi_cuda_ok(cudaStreamCreateWithFlags(&gpu->stream, cudaStreamNonBlocking), "open a stream",
                    err)) {
        free(gpu);
        return NULL;
    }
    gpu->queue = { &api, false, gpu->textures.max_rows };
    gpu->reads = reads;
    if (slabs) {
        gpu->device.slab = slabs->device;
        gpu->pinned.slab = slabs->pinned;
    }
    return &gpu->queue;
}

bool gi_gpu_time(gi_queue *queue, bool (*work)(void *context, gi_error *), void *context,
                 double *seconds, gi_error *err)
{
    const char *what = "time its work";
    cudaStream_t stream = ((gpu_queue *)queue)->stream;
    cudaEvent_t events[2];
    int made = 0;
    while (made < 2 && gi_cuda_ok(cudaEventCreate(&events[made]), what, err))
        made++;
    float milliseconds = 0;
    bool ok = made == 2 && gi_cuda_ok(cudaEventRecord(events[0], stream), what, err) &&
              work(context, err) && gi_cuda_ok(cudaEventRecord(events[1], stream), what, err) &&
              finish(queue, err) &&
              gi_cuda_ok(cudaEventElapsedTime(&milliseconds, events[0], events[1]), what, err);
    gi_error later;
    for (int i = 0; i < made; i++)
        ok = gi_cuda_ok(cudaEventDestroy(events[i]), what, ok ? err : &later) && ok;
    *seconds = 1e-3 * milliseconds;
    return ok;
}

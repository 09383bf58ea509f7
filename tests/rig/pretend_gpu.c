/* A device whose memory the engine must not touch, made of a CPU lane. It tries the engine's
 * transfers and its choice of device where there is no GPU; it says nothing of the CUDA kernels. */
#include <assert.h>
#include <unistd.h>

#include "core/backend/backend.h"
#include "core/base/memory.h"
#include "tests/rig/rig.h"

/* No address has this bit, so host code that follows a device pointer crashes. */
#define DEVICE_BIT ((uintptr_t)1 << 55)

enum { TEXTURE_ROWS = 9000 };

struct pretend_queue {
    struct gi_queue queue;
    struct gi_queue *cpu;
    struct gi_buffer temp;
};

static struct gi_queue *cpu_of(struct gi_queue *queue)
{
    return ((struct pretend_queue *)queue)->cpu;
}

static void *to_host(void *data)
{
    assert(!data || (uintptr_t)data & DEVICE_BIT);
    return data ? (char *)data - DEVICE_BIT : NULL;
}

static bool reserve(struct gi_queue *queue, int slot, struct gi_block *block, struct gi_error *err)
{
    struct gi_block padded = { .row_bytes = gi_device_pitch(block->row_bytes),
                               .rows = block->rows };
    if (!cpu_of(queue)->api->reserve(cpu_of(queue), slot, &padded, err))
        return false;
    block->data = (char *)padded.data + DEVICE_BIT;
    block->pitch = padded.row_bytes;
    return true;
}

static void *staging(struct gi_queue *queue, int slot, size_t bytes, struct gi_error *err)
{
    return cpu_of(queue)->api->staging(cpu_of(queue), slot, bytes, err);
}

static bool copy(struct gi_queue *queue, enum gi_direction direction, struct gi_block to,
                 struct gi_block from, struct gi_error *err)
{
    to.data = direction == GI_TO_HOST ? to.data : to_host(to.data);
    from.data = direction == GI_TO_DEVICE ? from.data : to_host(from.data);
    return cpu_of(queue)->api->copy(cpu_of(queue), direction, to, from, err);
}

static bool clear(struct gi_queue *queue, struct gi_block block, struct gi_error *err)
{
    block.data = to_host(block.data);
    return cpu_of(queue)->api->clear(cpu_of(queue), block, err);
}

/* A CPU kernel wants other working space than the engine has given. */
static bool swap_temp(struct pretend_queue *pretend, const struct gi_kernel *kernel,
                      struct gi_call *call, struct gi_error *err)
{
    struct gi_size size = kernel->temp_size(
        call->args,
        (struct gi_size){ call->in->width, call->depth ? call->depth : call->in->height },
        call->out.rows.count, false);
    size_t pitch = gi_host_pitch((size_t)size.width * sizeof(float));
    if (!gi_buffer_reserve(&pretend->temp, pitch * (size_t)size.height, err))
        return false;
    call->temp = (struct gi_plane){ .data = pretend->temp.data,
                                    .pitch = pitch,
                                    .width = size.width,
                                    .height = size.height,
                                    .rows = { 0, size.height } };
    return true;
}

static bool launch(struct gi_queue *queue, const struct gi_kernel *kernel, struct gi_call *call,
                   struct gi_error *err)
{
    if (rig_fails("launch"))
        return gi_fail(err, GI_BAD_DEVICE, "the pretend GPU fell off the bus");
    struct gi_call on_host = *call;
    for (int i = 0; i < call->in_count; i++) {
        assert(call->in[i].rows.count <= TEXTURE_ROWS || kernel->reads_samples || call->depth ||
               gi_kernel_access(kernel, call->args) == GI_ACCESS_ACROSS);
        on_host.in[i].data = to_host(call->in[i].data);
    }
    on_host.out.data = to_host(call->out.data);
    on_host.counts = to_host(call->counts);
    return (!kernel->temp_size ||
            swap_temp((struct pretend_queue *)queue, kernel, &on_host, err)) &&
           cpu_of(queue)->api->launch(cpu_of(queue), kernel, &on_host, err);
}

static bool finish(struct gi_queue *queue, struct gi_error *err)
{
    return cpu_of(queue)->api->finish(cpu_of(queue), err);
}

static void release(struct gi_queue *queue)
{
    cpu_of(queue)->api->release(cpu_of(queue));
}

static void destroy(struct gi_queue *queue)
{
    cpu_of(queue)->api->destroy(cpu_of(queue));
    gi_buffer_free(&((struct pretend_queue *)queue)->temp);
    free(queue);
}

struct gi_queue *WRAPPED(gi_gpu_queue)(int gpu, enum gi_reads reads,
                                       const struct gi_queue_slabs *slabs, struct gi_error *err)
{
    (void)gpu, (void)reads, (void)slabs, (void)err;
    static const struct gi_queue_api api = { reserve, staging, copy,    clear,
                                             launch,  finish,  release, destroy };
    struct pretend_queue *pretend = GI_NEW(struct pretend_queue, 1);
    pretend->queue = (struct gi_queue){ .api = &api, .max_rows = TEXTURE_ROWS };
    pretend->cpu = gi_cpu_queue(gi_simd_supported());
    return &pretend->queue;
}

bool WRAPPED(gi_gpu_start)(int gpu, uint64_t *free_bytes, struct gi_error *err)
{
    (void)gpu, (void)err;
    const char *delay = getenv("RIG_GPU_DELAY_MS");
    usleep(delay ? 1000 * (useconds_t)strtol(delay, NULL, 10) : 0);
    *free_bytes = (uint64_t)4 << 30;
    return true;
}

bool WRAPPED(gi_gpu_pin)(void *data, size_t bytes, struct gi_error *err)
{
    (void)data, (void)bytes, (void)err;
    return true;
}

bool WRAPPED(gi_gpu_unpin)(void *data, struct gi_error *err)
{
    (void)data, (void)err;
    return true;
}

bool WRAPPED(gi_gpu_describe)(int gpu, struct gi_gpu_info *info, struct gi_error *err)
{
    (void)gpu, (void)err;
    *info = (struct gi_gpu_info){ .name = "a pretend GPU" };
    return true;
}

/* The CPU as a queue: every call does its work at once, in the calling thread. */
#include "core/backend/backend.h"

#include "core/base/memory.h"

struct buffers {
    struct gi_buffer *slots;
    int count;
};

struct cpu_queue {
    struct gi_queue queue;
    enum gi_simd_level level;
    struct buffers planes, staging;
};

static void *take(struct buffers *buffers, int slot, size_t bytes, struct gi_error *err)
{
    while (buffers->count <= slot)
        (void)GI_APPEND(buffers->slots, buffers->count);
    return gi_buffer_reserve(&buffers->slots[slot], bytes, err) ? buffers->slots[slot].data : NULL;
}

static void free_buffers(struct buffers *buffers)
{
    for (int i = 0; i < buffers->count; i++)
        gi_buffer_free(&buffers->slots[i]);
    free(buffers->slots);
    *buffers = (struct buffers){ 0 };
}

static bool reserve(struct gi_queue *queue, int slot, struct gi_block *block, struct gi_error *err)
{
    block->pitch = gi_host_pitch(block->row_bytes);
    block->data = take(&((struct cpu_queue *)queue)->planes, slot, block->pitch * block->rows, err);
    return block->data != NULL;
}

static void *staging(struct gi_queue *queue, int slot, size_t bytes, struct gi_error *err)
{
    return take(&((struct cpu_queue *)queue)->staging, slot, bytes, err);
}

static bool copy(struct gi_queue *queue, enum gi_direction direction, struct gi_block to,
                 struct gi_block from, struct gi_error *err)
{
    (void)queue, (void)direction, (void)err;
    for (size_t row = 0; row < from.rows; row++)
        memcpy((char *)to.data + row * to.pitch, (char *)from.data + row * from.pitch,
               from.row_bytes);
    return true;
}

static bool clear(struct gi_queue *queue, struct gi_block block, struct gi_error *err)
{
    (void)queue, (void)err;
    for (size_t row = 0; row < block.rows; row++)
        memset((char *)block.data + row * block.pitch, 0, block.row_bytes);
    return true;
}

static bool launch(struct gi_queue *queue, const struct gi_kernel *kernel, struct gi_call *call,
                   struct gi_error *err)
{
    (void)err;
    kernel->cpu[((struct cpu_queue *)queue)->level](call);
    return true;
}

static bool finish(struct gi_queue *queue, struct gi_error *err)
{
    (void)queue, (void)err;
    return true;
}

static void release(struct gi_queue *queue)
{
    free_buffers(&((struct cpu_queue *)queue)->planes);
    free_buffers(&((struct cpu_queue *)queue)->staging);
}

static void destroy(struct gi_queue *queue)
{
    release(queue);
    free(queue);
}

struct gi_queue *gi_cpu_queue(enum gi_simd_level level)
{
    static const struct gi_queue_api api = { reserve, staging, copy,    clear,
                                             launch,  finish,  release, destroy };
    struct cpu_queue *cpu = GI_NEW(struct cpu_queue, 1);
    cpu->queue = (struct gi_queue){ .api = &api, .on_host = true, .max_rows = INT32_MAX };
    cpu->level = level;
    return &cpu->queue;
}

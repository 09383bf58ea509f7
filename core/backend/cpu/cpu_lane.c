/* The CPU as a lane: every call does its work at once, in the calling thread. */
#include "core/backend/backend.h"

#include "core/base/memory.h"

struct buffers {
    struct gi_buffer *slots;
    int count;
};

struct cpu_lane {
    struct gi_lane lane;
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

static bool reserve(struct gi_lane *lane, int slot, struct gi_block *block, struct gi_error *err)
{
    block->pitch = gi_host_pitch(block->row_bytes);
    block->data = take(&((struct cpu_lane *)lane)->planes, slot, block->pitch * block->rows, err);
    return block->data != NULL;
}

static void *staging(struct gi_lane *lane, int slot, size_t bytes, struct gi_error *err)
{
    return take(&((struct cpu_lane *)lane)->staging, slot, bytes, err);
}

static bool copy(struct gi_lane *lane, enum gi_direction direction, struct gi_block to,
                 struct gi_block from, struct gi_error *err)
{
    (void)lane, (void)direction, (void)err;
    for (size_t row = 0; row < from.rows; row++)
        memcpy((char *)to.data + row * to.pitch, (char *)from.data + row * from.pitch,
               from.row_bytes);
    return true;
}

static bool clear(struct gi_lane *lane, struct gi_block block, struct gi_error *err)
{
    (void)lane, (void)err;
    for (size_t row = 0; row < block.rows; row++)
        memset((char *)block.data + row * block.pitch, 0, block.row_bytes);
    return true;
}

static bool launch(struct gi_lane *lane, const struct gi_kernel *kernel, struct gi_call *call,
                   struct gi_error *err)
{
    (void)err;
    kernel->cpu[((struct cpu_lane *)lane)->level](call);
    return true;
}

static bool finish(struct gi_lane *lane, struct gi_error *err)
{
    (void)lane, (void)err;
    return true;
}

static void release(struct gi_lane *lane)
{
    free_buffers(&((struct cpu_lane *)lane)->planes);
    free_buffers(&((struct cpu_lane *)lane)->staging);
}

static void destroy(struct gi_lane *lane)
{
    release(lane);
    free(lane);
}

struct gi_lane *gi_cpu_lane(enum gi_simd_level level)
{
    static const struct gi_lane_api api = { reserve, staging, copy,    clear,
                                            launch,  finish,  release, destroy };
    struct cpu_lane *cpu = GI_NEW(struct cpu_lane, 1);
    cpu->lane = (struct gi_lane){ .api = &api, .on_host = true, .max_rows = INT32_MAX };
    cpu->level = level;
    return &cpu->lane;
}

#include "core/backend/arena.h"

#include <stdlib.h>

bool gi_separate_buffers(void)
{
    const char *use_slabs = getenv("GPUIMG_SLABS");
    return use_slabs && strcmp(use_slabs, "0") == 0;
}

static size_t pitch_of(const struct gi_arena *arena, size_t row_bytes)
{
    return arena->scratch.on_device ? gi_device_pitch(row_bytes) : gi_host_pitch(row_bytes);
}

/* A GPU limits the pitch, so the bytes are asked for as narrow rows. */
static char *reserve(struct gi_arena *arena, int slot, uint64_t bytes)
{
    struct gi_block block = { .row_bytes = GI_DEVICE_ALIGN,
                              .rows = GI_DIV_UP(bytes, GI_DEVICE_ALIGN) };
    if (bytes == 0 || arena->failed)
        return NULL;
    arena->failed = !arena->queue->api->reserve(arena->queue, slot, &block, arena->err);
    return block.data;
}

static char *reserve_host(struct gi_arena *arena, int staging, uint64_t bytes)
{
    if (bytes == 0 || arena->failed)
        return NULL;
    char *data = arena->queue->api->staging(arena->queue, staging, bytes, arena->err);
    arena->failed = !data;
    return data;
}

static struct gi_plane take_plane(struct gi_scratch *scratch, struct gi_size size,
                                  size_t sample_bytes)
{
    struct gi_arena *arena = (struct gi_arena *)scratch;
    struct gi_plane plane = { .pitch = pitch_of(arena, (size_t)size.width * sample_bytes),
                              .width = size.width,
                              .height = size.height,
                              .rows = { 0, size.height } };
    uint64_t bytes = plane.pitch * (uint64_t)size.height;
    if (arena->next_slot >= 0)
        plane.data = reserve(arena, arena->next_slot++, bytes);
    else if (arena->device)
        plane.data = arena->device + arena->device_bytes;
    arena->device_bytes += bytes;
    return plane;
}

static void *take_host(struct gi_scratch *scratch, size_t bytes)
{
    struct gi_arena *arena = (struct gi_arena *)scratch;
    char *data = NULL;
    bytes = GI_ROUND_UP(GI_MAX(bytes, 1), GI_HOST_ALIGN);
    if (arena->next_staging >= 0)
        data = reserve_host(arena, arena->next_staging++, bytes);
    else if (arena->host)
        data = arena->host + arena->host_bytes;
    arena->host_bytes += bytes;
    return data;
}

struct gi_plane gi_arena_temp(const struct gi_arena *arena, const struct gi_kernel *kernel,
                              const void *args, struct gi_size in, int out_rows)
{
    if (!kernel->temp_size)
        return (struct gi_plane){ 0 };
    struct gi_size size = kernel->temp_size(args, in, out_rows, arena->scratch.on_device);
    return (struct gi_plane){ .pitch = pitch_of(arena, (size_t)size.width * sizeof(float)),
                              .width = size.width,
                              .height = size.height,
                              .rows = { 0, size.height } };
}

/* A launch may run whole, or in one part for each thread. */
static void note_temp(struct gi_scratch *scratch, const struct gi_kernel *kernel, const void *args,
                      struct gi_size in, int out_rows)
{
    struct gi_arena *arena = (struct gi_arena *)scratch;
    int parts = scratch->on_device ? 1 : scratch->threads;
    struct gi_plane whole = gi_arena_temp(arena, kernel, args, in, out_rows);
    struct gi_plane part = gi_arena_temp(arena, kernel, args, in, GI_DIV_UP(out_rows, parts));
    uint64_t bytes = GI_MAX(whole.pitch * (uint64_t)whole.height,
                            part.pitch * (uint64_t)part.height * (uint64_t)parts);
    arena->temp_bytes = GI_MAX(arena->temp_bytes, bytes);
}

struct gi_arena gi_arena_counter(bool on_device, int threads)
{
    return (struct gi_arena){ .scratch = { .on_device = on_device,
                                           .threads = threads,
                                           .plane = take_plane,
                                           .host = take_host,
                                           .temp = note_temp },
                              .next_slot = -1,
                              .next_staging = -1 };
}

uint64_t gi_arena_bytes(const struct gi_arena *arena)
{
    return arena->device_bytes + arena->host_bytes + arena->temp_bytes +
           arena->scratch.record_bytes;
}

bool gi_arena_open(struct gi_arena *arena, struct gi_queue *queue, struct gi_arena_slots slots,
                   struct gi_error *err)
{
    arena->queue = queue;
    arena->err = err;
    if (gi_separate_buffers()) {
        arena->next_slot = slots.first_spare_slot;
        arena->next_staging = slots.first_spare_staging;
        arena->temp = reserve(arena, slots.slot, arena->temp_bytes);
    } else {
        arena->device = reserve(arena, slots.slot, arena->device_bytes + arena->temp_bytes);
        arena->temp = arena->device ? arena->device + arena->device_bytes : NULL;
        arena->host = reserve_host(arena, slots.staging, arena->host_bytes);
    }
    arena->device_bytes = arena->host_bytes = 0;
    return !arena->failed;
}

void gi_arena_images(struct gi_arena *arena, struct gi_shape shape, int count,
                     struct gi_image *images)
{
    /* One long row of bytes, since the rows of all the frames may not fit an int. */
    size_t pitch = pitch_of(arena, (size_t)shape.width * sizeof(float));
    size_t channel_stride = pitch * (size_t)shape.height,
           frame_stride = channel_stride * (size_t)shape.channels;
    char *data =
        take_plane(&arena->scratch, (struct gi_size){ 1, 1 }, frame_stride * (size_t)count).data;
    for (int i = 0; i < count && data && images; i++)
        images[i] = (struct gi_image){ .plane = { data + (size_t)i * frame_stride,
                                                  pitch,
                                                  shape.width,
                                                  shape.height,
                                                  { 0, shape.height },
                                                  0 },
                                       .channel_stride = channel_stride,
                                       .channels = shape.channels };
}

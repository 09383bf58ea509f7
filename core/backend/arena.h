/* The working memory of one run of a frame operation, cut from two of a queue's buffers.
 *
 * The same requests are made twice: first to count the bytes, and then to get them. */
#ifndef GI_CORE_BACKEND_ARENA_H
#define GI_CORE_BACKEND_ARENA_H

#include "core/backend/backend.h"
#include "kernels/frame_op.h"

GI_BEGIN_C

struct gi_arena {
    struct gi_scratch scratch;
    uint64_t device_bytes, host_bytes, temp_bytes;

    /* Once it is open. */
    struct gi_queue *queue;
    char *device, *host, *temp;
    int next_slot, next_staging; /* -1 unless each request gets a buffer of its own */
    bool failed;
    struct gi_error *err;
};

/* The slots of the queue that an arena may use: the first of each pair, and with separate buffers
 * all from the second on. */
struct gi_arena_slots {
    int slot, first_spare_slot;
    int staging, first_spare_staging;
};

/* An arena that only counts. */
struct gi_arena gi_arena_counter(bool on_device, int threads);
uint64_t gi_arena_bytes(const struct gi_arena *arena);

/* Reserves what has been counted, and starts again. Check `failed` after the requests too. */
bool gi_arena_open(struct gi_arena *arena, struct gi_queue *queue, struct gi_arena_slots slots,
                   struct gi_error *err);

/* Room for `count` whole frames at equal distances. `images` may be NULL while counting. */
void gi_arena_images(struct gi_arena *arena, struct gi_shape shape, int count,
                     struct gi_image *images);

/* The plane that a launch of these rows needs as `temp`, without its data. */
struct gi_plane gi_arena_temp(const struct gi_arena *arena, const struct gi_kernel *kernel,
                              const void *args, struct gi_size in, int out_rows);

/* Whether GPUIMG_SLABS=0 asks for each buffer to be allocated by itself. A sanitizer cannot see an
 * overrun from one part of an allocation into the next. */
bool gi_separate_buffers(void);

GI_END_C

#endif

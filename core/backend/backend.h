/* Where kernels run: the CPU or a GPU, behind one small interface.
 *
 * A queue belongs to one thread. It runs work in order on a device, and keeps numbered buffers from
 * band to band. Calls may return before their work is done. Host memory given to them must not
 * change until `finish`, which also reports the failures of queued work. */
#ifndef GI_CORE_BACKEND_BACKEND_H
#define GI_CORE_BACKEND_BACKEND_H

#include "core/base/error.h"
#include "kernels/kernel.h"

GI_BEGIN_C

/* Rows of bytes, in host or device memory. */
struct gi_block {
    void *data;
    size_t pitch, row_bytes, rows;
};

/* Rows a multiple of 1 KiB apart would compete for a few cache sets. */
static inline size_t gi_host_pitch(size_t row_bytes)
{
    size_t pitch = GI_ROUND_UP(row_bytes, GI_HOST_ALIGN);
    return pitch % 1024 == 0 ? pitch + GI_HOST_ALIGN : pitch;
}

static inline size_t gi_device_pitch(size_t row_bytes)
{
    return GI_ROUND_UP(row_bytes, GI_DEVICE_ALIGN);
}

enum gi_reads { GI_READS_TEXTURE, GI_READS_GLOBAL };
enum gi_direction { GI_TO_DEVICE, GI_TO_HOST, GI_WITHIN_DEVICE };

struct gi_queue {
    const struct gi_queue_api *api;
    bool on_host; /* its buffers are host memory, so kernels can use host memory as it lies */
    int max_rows; /* that one plane may hold */
};

struct gi_queue_api {
    /* Sets `data` and `pitch` of a block of `row_bytes` by `rows` in the buffer `slot`. What the
     * slot held is lost if it has to grow. */
    bool (*reserve)(struct gi_queue *, int slot, struct gi_block *block, struct gi_error *);
    /* Pinned host memory, also kept by slot. */
    void *(*staging)(struct gi_queue *, int slot, size_t bytes, struct gi_error *);
    /* Copies `from.row_bytes` by `from.rows`. */
    bool (*copy)(struct gi_queue *, enum gi_direction, struct gi_block to, struct gi_block from,
                 struct gi_error *);
    bool (*clear)(struct gi_queue *, struct gi_block block, struct gi_error *);
    /* Fills in the call's textures and stream. */
    bool (*launch)(struct gi_queue *, const struct gi_kernel *, struct gi_call *,
                   struct gi_error *);
    bool (*finish)(struct gi_queue *, struct gi_error *);
    /* Frees every buffer, so that the next work starts from none. */
    void (*release)(struct gi_queue *);
    void (*destroy)(struct gi_queue *);
};

/* The processor's best level, capped by GPUIMG_SIMD. Fails if that names no level. */
bool gi_simd_choose(enum gi_simd_level *level, struct gi_error *err);
enum gi_simd_level gi_simd_supported(void);
extern const char *const gi_simd_names[GI_SIMD_LEVELS];

struct gi_queue *gi_cpu_queue(enum gi_simd_level level);

struct gi_gpu_info {
    char name[256];
    int major, minor; /* compute capability */
    int multiprocessors;
    uint64_t memory_bytes;
    int max_texture_width, max_texture_height;
};

/* Cleared memory that a queue borrows, aligned to GI_DEVICE_ALIGN. */
struct gi_slab {
    char *data;
    size_t bytes;
};

struct gi_queue_slabs {
    struct gi_slab device, pinned;
};

/* All of these fail with the reason in a build without CUDA, or on a machine without a GPU. */
bool gi_gpu_count(int *count, struct gi_error *err);
bool gi_gpu_describe(int gpu, struct gi_gpu_info *info, struct gi_error *err);
/* Starts CUDA on it, which takes a few tenths of a second. */
bool gi_gpu_start(int gpu, uint64_t *free_bytes, struct gi_error *err);
/* Pins host memory, so that copies to and from it are asynchronous. */
bool gi_gpu_pin(void *data, size_t bytes, struct gi_error *err);
bool gi_gpu_unpin(void *data, struct gi_error *err);
/* The queue belongs to the calling thread. It takes its buffers from the slabs while they last.
 * With NULL it allocates each buffer by itself, so that compute-sanitizer sees overruns. */
struct gi_queue *gi_gpu_queue(int gpu, enum gi_reads reads, const struct gi_queue_slabs *slabs,
                              struct gi_error *err);

/* Runs `work` once and gives the time that the device spent on what it queued on the GPU queue. */
bool gi_gpu_time(struct gi_queue *queue, bool (*work)(void *context, struct gi_error *),
                 void *context, double *seconds, struct gi_error *err);

GI_END_C

#endif

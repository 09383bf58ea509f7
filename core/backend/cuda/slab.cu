#include "core/backend/cuda/slab.cuh"

#include "core/backend/cuda/check.cuh"
#include "kernels/kernel.h"

static bool allocate(size_t pitch, size_t rows, void **data, gi_error *err)
{
    size_t at_least_pitch;
    return gi_cuda_ok(cudaMallocPitch(data, &at_least_pitch, pitch, rows), "allocate memory",
                      err) ||
           gi_error_wrap(err, "%zu more bytes are needed:", pitch * rows);
}

bool gi_slab_take(gi_slab *slab, size_t pitch, size_t rows, void **data, gi_error *err)
{
    if (pitch * rows > slab->bytes - slab->used)
        return allocate(pitch, rows, data, err);
    if (!slab->data && !allocate(GI_DEVICE_ALIGN, GI_DIV_UP(slab->bytes, GI_DEVICE_ALIGN),
                                 (void **)&slab->data, err))
        return false;
    *data = slab->data + slab->used;
    slab->used += pitch * rows; /* whole pitches, so the next buffer is aligned too */
    return true;
}

bool gi_slab_holds(const gi_slab *slab, const void *data)
{
    return (uintptr_t)data - (uintptr_t)slab->data < slab->used;
}

bool gi_slab_free(gi_slab *slab, gi_error *err)
{
    void *data = slab->data;
    slab->data = NULL;
    slab->used = 0;
    return !data || gi_cuda_ok(cudaFree(data), "free memory", err);
}

/* cudaMallocHost clears small pages while it holds the driver's lock, so workers would start one
 * after another. Registering huge pages that each has touched itself is ten times as quick. */
#include "core/backend/cuda/pinned.cuh"

#include <sys/mman.h>
#include <unistd.h>

#include "core/backend/backend.h"
#include "core/backend/cuda/check.cuh"

static const size_t HUGE_PAGE_BYTES = 2 << 20;

bool gi_gpu_pin(void *data, size_t bytes, gi_error *err)
{
    cudaError_t code = cudaHostRegister(data, bytes, cudaHostRegisterDefault);
    (void)cudaGetLastError();
    /* Where that is not offered, copies still work, only more slowly. */
    return code == cudaErrorNotSupported || gi_cuda_ok(code, "pin host memory", err);
}

bool gi_gpu_unpin(void *data, gi_error *err)
{
    cudaError_t code = cudaHostUnregister(data);
    (void)cudaGetLastError();
    return code == cudaErrorHostMemoryNotRegistered || gi_cuda_ok(code, "free pinned memory", err);
}

bool gi_pinned_make(gi_buffer *buffer, size_t bytes, gi_error *err)
{
    size_t page = bytes >= HUGE_PAGE_BYTES / 2 ? HUGE_PAGE_BYTES : (size_t)sysconf(_SC_PAGESIZE);
    bytes = GI_ROUND_UP(bytes, page);
    void *data = aligned_alloc(page, bytes);
    if (!data)
        return gi_fail(err, GI_BAD_DEVICE, "out of memory: %zu more bytes are needed", bytes);
    if (page == HUGE_PAGE_BYTES)
        madvise(data, bytes, MADV_HUGEPAGE);
    memset(data, 0, bytes);
    if (!gi_gpu_pin(data, bytes, err)) {
        free(data);
        return false;
    }
    *buffer = { data, bytes };
    return true;
}

bool gi_pinned_free(gi_buffer buffer, gi_error *err)
{
    bool ok = gi_gpu_unpin(buffer.data, err);
    free(buffer.data);
    return ok;
}

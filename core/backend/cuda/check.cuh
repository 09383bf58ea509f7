#ifndef GI_CORE_BACKEND_CUDA_CHECK_CUH
#define GI_CORE_BACKEND_CUDA_CHECK_CUH

#include <cuda_runtime.h>

#include "core/base/error.h"

/* True if the call succeeded. `what` completes "the GPU failed to". */
static inline bool gi_cuda_ok(cudaError_t code, const char *what, gi_error *err)
{
    if (code == cudaSuccess)
        return true;
    (void)cudaGetLastError(); /* or the next launch's check would report this again */
    return gi_fail(err, GI_BAD_DEVICE, "the GPU failed to %s: %s (CUDA error %d)", what,
                   cudaGetErrorString(code), (int)code);
}

#endif

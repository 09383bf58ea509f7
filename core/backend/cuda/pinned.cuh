/* Host memory that the GPU can copy from and to on its own. */
#ifndef GI_CORE_BACKEND_CUDA_PINNED_CUH
#define GI_CORE_BACKEND_CUDA_PINNED_CUH

#include "core/base/memory.h"

bool gi_pinned_make(gi_buffer *buffer, size_t bytes, gi_error *err);
bool gi_pinned_free(gi_buffer buffer, gi_error *err);

#endif

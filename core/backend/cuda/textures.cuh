/* Pitch-2D texture objects, kept for reuse: bands come round in the same buffers. */
#ifndef GI_CORE_BACKEND_CUDA_TEXTURES_CUH
#define GI_CORE_BACKEND_CUDA_TEXTURES_CUH

#include <cuda_runtime.h>

#include "core/base/error.h"
#include "kernels/kernel.h"

struct gi_textures {
    struct {
        const void *data;
        size_t pitch;
        int rows;
        bool f64;
        cudaTextureObject_t object;
    } kept[256];
    int count;
    size_t max_pitch;
    int max_rows;
};

bool gi_textures_init(gi_textures *textures, int gpu, gi_error *err);

/* Gives every plane that the call reads a texture, or none of them if one is past the limits. */
bool gi_textures_bind(gi_textures *textures, const gi_kernel *kernel, gi_call *call, gi_error *err);

/* Waits for the stream, whose launches may still use them, and destroys them all. */
bool gi_textures_drop(gi_textures *textures, cudaStream_t stream, gi_error *err);

#endif

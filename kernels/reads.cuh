/* The two ways a CUDA kernel reads a plane. A kernel is a template over one of them.
 *
 * `row` counts from the plane's first held row, and must be held. `quad` counts 16-byte texels,
 * and must lie within the pitch. */
#ifndef GI_KERNELS_READS_CUH
#define GI_KERNELS_READS_CUH

#include <cuda_runtime.h>

#include "kernels/kernel.h"

struct gi_texture_reads {
    cudaTextureObject_t texture;

    __host__ __device__ explicit gi_texture_reads(const gi_plane &plane) : texture(plane.texture)
    {
    }

    __device__ float4 quad_at(int quad, int row) const
    {
        return tex2D<float4>(texture, quad + 0.5f, row + 0.5f);
    }

    /* Float64 planes use integer texels, as the hardware might alter float ones. */
    __device__ double2 pair_at(int quad, int row) const
    {
        int4 bits = tex2D<int4>(texture, quad + 0.5f, row + 0.5f);
        return make_double2(__hiloint2double(bits.y, bits.x), __hiloint2double(bits.w, bits.z));
    }
};

struct gi_global_reads {
    const char *data;
    size_t pitch;

    __host__ __device__ explicit gi_global_reads(const gi_plane &plane)
        : data((const char *)plane.data), pitch(plane.pitch)
    {
    }

    __device__ float4 quad_at(int quad, int row) const
    {
        return __ldg((const float4 *)(data + row * pitch) + quad);
    }

    __device__ double2 pair_at(int quad, int row) const
    {
        return __ldg((const double2 *)(data + row * pitch) + quad);
    }
};

/* One pixel, for borders and other rare places: it costs a whole texel. */
template <class Reads> __device__ float gi_pixel_at(const Reads &reads, int x, int row)
{
    float4 quad = reads.quad_at(x >> 2, row);
    return x & 2 ? (x & 1 ? quad.w : quad.z) : (x & 1 ? quad.y : quad.x);
}

/* The back end gives textures to all the planes of a call, or to none. */
static inline bool gi_reads_textures(const gi_call *call)
{
    return call->in_count > 0 && call->in[0].texture != 0;
}

#endif

/* A third way to read a plane, beside those of kernels/reads.cuh. A cudaArray needs none of its
 * own: gi_texture_reads fetches from any 2D texture. */
#ifndef GI_CORE_BENCH_STUDY_LINEAR_READS_CUH
#define GI_CORE_BENCH_STUDY_LINEAR_READS_CUH

#include "kernels/reads.cuh"

struct gi_linear_reads {
    cudaTextureObject_t texture;
    int pitch_quads;

    __host__ __device__ explicit gi_linear_reads(const gi_plane &plane)
        : texture(plane.texture), pitch_quads((int)(plane.pitch / sizeof(float4)))
    {
    }

    __device__ float4 quad_at(int quad, int row) const
    {
        return tex1Dfetch<float4>(texture, row * pitch_quads + quad);
    }
};

#endif

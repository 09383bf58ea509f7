/* What the two GPU median algorithms share. */
#ifndef GI_KERNELS_MEDIAN_JOB_CUH
#define GI_KERNELS_MEDIAN_JOB_CUH

#include "kernels/median/median.h"
#include "kernels/window/source.cuh"

struct gi_median_job {
    gi_median_args args;
    gi_source source;
    gi_plane out;
    gi_size lead;

    __device__ float *result_at(int x, int y) const
    {
        return (float *)gi_plane_row(&out, y) + x;
    }
};

/* Blocks are numbered row by row in one dimension, as a grid's others are too short. */
static inline unsigned gi_median_blocks(const gi_plane &out, gi_size tile)
{
    return (unsigned)GI_DIV_UP(out.width, tile.width) * GI_DIV_UP(out.rows.count, tile.height);
}

/* The first output of this block. */
static __device__ inline int2 gi_median_origin(const gi_plane &out, gi_size tile)
{
    unsigned across = GI_DIV_UP(out.width, tile.width);
    return make_int2(blockIdx.x % across * tile.width,
                     out.rows.first + blockIdx.x / across * tile.height);
}

void gi_ranked_median_cuda(const gi_call *call, const gi_median_job &job);

#endif

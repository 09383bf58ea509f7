/* The launch shape of kernels with one thread per item (a pixel or a texel) of a row. */
#ifndef GI_KERNELS_GRID_CUH
#define GI_KERNELS_GRID_CUH

#include <cuda_runtime.h>

#include "kernels/kernel.h"

enum { GI_GRID_THREADS = 256 };

struct gi_grid {
    dim3 blocks, threads;
    cudaStream_t stream;
};

/* Blocks are as wide as the row allows, so that narrow frames fill them with rows. */
static inline gi_grid gi_grid_for(const gi_call *call, int items, int rows)
{
    int across = 32;
    while (across < items && across < GI_GRID_THREADS)
        across *= 2;
    int down = GI_GRID_THREADS / across;
    return { dim3(GI_DIV_UP(items, across), GI_DIV_UP(rows, down)), dim3(across, down),
             (cudaStream_t)call->stream };
}

#define GI_LAUNCH(grid) <<<(grid).blocks, (grid).threads, 0, (grid).stream>>>

static __device__ inline int gi_grid_item()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

/* Counted from the output's first row. */
static __device__ inline int gi_grid_row()
{
    return blockIdx.y * blockDim.y + threadIdx.y;
}

template <class Item> __device__ Item *gi_out_row(const gi_plane &out, int row)
{
    return (Item *)((char *)out.data + row * out.pitch);
}

/* Converts a row counted from the first of the output to one counted from the first of input i. */
static inline int gi_row_offset(const gi_call *call, int i)
{
    return call->out.rows.first - call->in[i].rows.first;
}

#endif

/* Launch shapes for the kernels of this folder. Rows go along the grid's x, which has room for the
 * tallest frame. */
#ifndef GI_KERNELS_OBJECTS_LAUNCH_CUH
#define GI_KERNELS_OBJECTS_LAUNCH_CUH

#include "kernels/grid.cuh"

enum { GI_WARP = 32, GI_ROW_THREADS = 128 };
#define GI_WHOLE_WARP 0xffffffffu

/* One block for each row. */
static inline gi_grid gi_grid_of_rows(const gi_call *call, int threads)
{
    return { dim3(call->out.rows.count), dim3(threads), (cudaStream_t)call->stream };
}

/* One thread for each of the `items` of each row. */
static inline gi_grid gi_grid_of_items(const gi_call *call, int items)
{
    return { dim3(call->out.rows.count, GI_DIV_UP(items, GI_GRID_THREADS)), dim3(GI_GRID_THREADS),
             (cudaStream_t)call->stream };
}

static __device__ inline int gi_block_row(const gi_call &call)
{
    return call.out.rows.first + blockIdx.x;
}

static __device__ inline int gi_row_item()
{
    return blockIdx.y * blockDim.x + threadIdx.x;
}

/* How many of the lanes before this one have their bit set. */
static __device__ inline int gi_rank_in_warp(unsigned lanes)
{
    return __popc(lanes & ((1u << threadIdx.x % GI_WARP) - 1));
}

#endif

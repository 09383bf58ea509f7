#include "kernels/objects/launch.cuh"
#include "kernels/objects/runs.h"

enum { LOADS_IN_FLIGHT = 16, SUM_THREADS = GI_WARP * GI_WARP };

/* A warp walks along a row. Ballots tell each lane the index of a run that starts or ends at it. */
static __global__ void find_runs(const __grid_constant__ gi_call call, gi_run_kind kind)
{
    const gi_plane *runs = &call.in[0];
    int y = gi_block_row(call), width = call.out.width, lane = threadIdx.x;
    const float *pixels = (const float *)gi_plane_row(&call.in[1], y);
    int started = 0, ended = 0;
    uint32_t last_keys = 0;
    for (int left = 0; left <= width; left += LOADS_IN_FLIGHT * GI_WARP) {
        float values[LOADS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++)
            values[i] = pixels[min(left + i * GI_WARP + lane, width - 1)];
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            int x = left + i * GI_WARP + lane;
            uint32_t key = x < width ? gi_run_key(kind, values[i]) : 0;
            uint32_t previous = __shfl_sync(GI_WHOLE_WARP, lane == GI_WARP - 1 ? last_keys : key,
                                            (lane + GI_WARP - 1) % GI_WARP);
            bool starts = key && key != previous, ends = previous && key != previous;
            unsigned starting = __ballot_sync(GI_WHOLE_WARP, starts);
            unsigned ending = __ballot_sync(GI_WHOLE_WARP, ends);
            if (starts)
                gi_start_run(runs, kind, y, started + gi_rank_in_warp(starting), x, values[i]);
            if (ends)
                gi_row_runs(runs, y)[ended + gi_rank_in_warp(ending)].end = x;
            started += __popc(starting);
            ended += __popc(ending);
            last_keys = key;
        }
    }
    if (lane == 0)
        gi_finish_row(runs, y, started);
}

void gi_find_runs_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_of_rows(call, GI_WARP);
    find_runs GI_LAUNCH(grid)(*call, *(const gi_run_kind *)call->args);
}

/* The sum over this lane and those before it. */
static __device__ uint32_t scan_warp(uint32_t value)
{
    for (int reach = 1; reach < GI_WARP; reach *= 2) {
        uint32_t earlier = __shfl_up_sync(GI_WHOLE_WARP, value, reach);
        value += (int)threadIdx.x % GI_WARP >= reach ? earlier : 0;
    }
    return value;
}

static __global__ void __launch_bounds__(SUM_THREADS) sum_rows(gi_plane runs, int height)
{
    __shared__ uint32_t warp_sums[GI_WARP];
    int lane = threadIdx.x % GI_WARP, warp = threadIdx.x / GI_WARP;
    uint32_t total = 0;
    for (int top = 0; top < height; top += SUM_THREADS) {
        int y = top + threadIdx.x;
        uint32_t own = y < height ? gi_row_header(&runs, y)->items : 0, in_warp = scan_warp(own);
        if (lane == GI_WARP - 1)
            warp_sums[warp] = in_warp;
        __syncthreads();
        uint32_t through = scan_warp(warp_sums[lane]);
        uint32_t earlier_warps = __shfl_sync(GI_WHOLE_WARP, through, warp) - warp_sums[warp];
        if (y < height)
            gi_row_header(&runs, y)->before = total + earlier_warps + in_warp - own;
        total += __shfl_sync(GI_WHOLE_WARP, through, GI_WARP - 1);
        __syncthreads();
    }
}

void gi_sum_rows_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_of_rows(call, SUM_THREADS);
    sum_rows GI_LAUNCH(grid)(call->in[0], call->out.height);
}

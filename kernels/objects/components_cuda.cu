#include "kernels/objects/components.h"
#include "kernels/objects/launch.cuh"

static gi_component_args args_of(const gi_call *call)
{
    return *(const gi_component_args *)call->args;
}

static __global__ void join_runs(const __grid_constant__ gi_call call, gi_component_args args)
{
    const gi_plane *runs = &call.in[0];
    int y = gi_block_row(call);
    for (int i = threadIdx.x; y > 0 && i < gi_row_header(runs, y)->count; i += blockDim.x) {
        int left = gi_row_runs(runs, y)[i].start - args.diagonal;
        gi_join_run(&call, &args, y, i, gi_first_run_past(runs, y - 1, left));
    }
}

void gi_join_runs_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_of_rows(call, GI_ROW_THREADS);
    join_runs GI_LAUNCH(grid)(*call, args_of(call));
}

static __global__ void tally_runs(const __grid_constant__ gi_call call)
{
    int y = gi_block_row(call);
    for (int i = threadIdx.x; i < gi_row_header(&call.in[0], y)->count; i += blockDim.x)
        gi_tally_run(&call, y, i);
}

void gi_tally_runs_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_of_rows(call, GI_ROW_THREADS);
    tally_runs GI_LAUNCH(grid)(*call);
}

/* A warp takes a row. */
static __global__ void number_objects(const __grid_constant__ gi_call call, gi_component_args args)
{
    const gi_plane *runs = &call.in[0];
    int y = gi_block_row(call), count = gi_row_header(runs, y)->count;
    uint32_t objects = 0;
    for (int first = 0; first < count; first += GI_WARP) {
        int i = first + threadIdx.x;
        bool starts = i < count && gi_starts_object(runs, &args, y, i);
        unsigned starting = __ballot_sync(GI_WHOLE_WARP, starts);
        if (i < count)
            gi_row_runs(runs, y)[i].tally = starts ? objects + gi_rank_in_warp(starting) + 1 : 0;
        objects += __popc(starting);
    }
    if (threadIdx.x == 0)
        gi_row_header(runs, y)->items = objects;
}

void gi_number_objects_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_of_rows(call, GI_WARP);
    number_objects GI_LAUNCH(grid)(*call, args_of(call));
}

/* A thread takes four pixels. */
static __global__ void paint_runs(const __grid_constant__ gi_call call, gi_run_kind kind)
{
    const gi_plane *runs = &call.in[0];
    int y = gi_block_row(call), left = 4 * gi_row_item();
    if (left >= call.out.width)
        return;
    const gi_run *row = gi_row_runs(runs, y);
    int count = gi_row_header(runs, y)->count;
    float between = gi_paint_between_runs(kind), quad[4] = { between, between, between, between };
    for (int i = gi_first_run_past(runs, y, left); i < count && row[i].start < left + 4; i++) {
        float paint = gi_paint_of_run(runs, kind, y, i);
#pragma unroll
        for (int j = 0; j < 4; j++)
            if (left + j >= row[i].start && left + j < row[i].end)
                quad[j] = paint;
    }
    ((float4 *)gi_plane_row(&call.in[1], y))[left / 4] = { quad[0], quad[1], quad[2], quad[3] };
}

void gi_paint_runs_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_of_items(call, GI_DIV_UP(call->out.width, 4));
    paint_runs GI_LAUNCH(grid)(*call, args_of(call).kind);
}

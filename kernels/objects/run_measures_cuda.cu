/* A block takes a row. For moments, a team of lanes takes a run, and each lane one partial sum. */
#include "kernels/objects/launch.cuh"
#include "kernels/objects/run_measures.h"

enum { TEAM = GI_RUN_PARTIALS, TEAMS = GI_GRID_THREADS / TEAM };

static __global__ void collect_labels(const __grid_constant__ gi_call call)
{
    int y = gi_block_row(call);
    gi_run_header *header = gi_row_header(&call.in[0], y);
    uint32_t top_label = 0;
    for (int i = threadIdx.x; i < header->count; i += blockDim.x)
        top_label = max(top_label, gi_collect_label(&call, y, i));
    if (top_label)
        atomicMax(&header->top_label, top_label);
}

void gi_collect_labels_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_of_rows(call, GI_ROW_THREADS);
    collect_labels GI_LAUNCH(grid)(*call);
}

/* Gives every lane its team's result, combined in the order of gi_sum_run_partials. */
template <class Value, class Combine> static __device__ Value over_team(Value own, Combine combine)
{
    unsigned team = ((1u << TEAM) - 1) << (threadIdx.x % GI_WARP / TEAM * TEAM);
    for (int half = TEAM / 2; half > 0; half /= 2)
        own = combine(own, __shfl_xor_sync(team, own, half));
    return own;
}

template <class Value> static __device__ Value sum_over_team(Value own)
{
    return over_team(own, [](Value a, Value b) { return a + b; });
}

static __global__ void run_shapes(const __grid_constant__ gi_call call, uint32_t first_listed)
{
    const gi_plane *runs = &call.in[0];
    int y = gi_block_row(call), count_above = y > 0 ? gi_row_header(runs, y - 1)->count : 0;
    gi_run_shape *list = (gi_run_shape *)call.in[1].data + gi_list_start(&call, first_listed, y);
    for (int i = threadIdx.x; i < gi_row_header(runs, y)->count; i += blockDim.x) {
        gi_run run = gi_row_runs(runs, y)[i];
        int first = y > 0 ? gi_first_run_past(runs, y - 1, run.start - 1) : 0;
        list[i] =
            gi_shape_of_run(run, gi_row_runs(runs, max(y - 1, 0)) + first, count_above - first);
    }
}

void gi_run_shapes_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_of_rows(call, GI_ROW_THREADS);
    run_shapes GI_LAUNCH(grid)(*call, *(const uint32_t *)call->args);
}

static __global__ void run_moments(const __grid_constant__ gi_call call, uint32_t first_listed)
{
    int y = gi_block_row(call), lane = threadIdx.x % TEAM;
    const float *pixels = (const float *)gi_plane_row(&call.in[2], y);
    gi_moments *list = (gi_moments *)call.in[1].data + gi_list_start(&call, first_listed, y);
    for (int i = threadIdx.x / TEAM; i < gi_row_header(&call.in[0], y)->count; i += TEAMS) {
        gi_run run = gi_row_runs(&call.in[0], y)[i];
        int32_t count = 0, lowest = INT32_MAX, highest = INT32_MIN;
        double sum = 0, squares = 0;
        for (int x = run.start + lane; x < run.end; x += TEAM) {
            if (isnan(pixels[x]))
                continue;
            count++;
            sum += pixels[x];
            lowest = min(lowest, gi_signed_key(pixels[x]));
            highest = max(highest, gi_signed_key(pixels[x]));
        }
        count = sum_over_team(count);
        sum = sum_over_team(sum);
        lowest = over_team(lowest, [](int32_t a, int32_t b) { return min(a, b); });
        highest = over_team(highest, [](int32_t a, int32_t b) { return max(a, b); });
        double mean = sum / count;
        for (int x = run.start + lane; x < run.end; x += TEAM)
            if (!isnan(pixels[x]))
                squares += (pixels[x] - mean) * (pixels[x] - mean);
        squares = sum_over_team(squares);
        if (lane == 0)
            list[i] = { (double)count, sum, squares, gi_from_signed_key(lowest),
                        gi_from_signed_key(highest) };
    }
}

void gi_run_moments_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_of_rows(call, GI_GRID_THREADS);
    run_moments GI_LAUNCH(grid)(*call, *(const uint32_t *)call->args);
}

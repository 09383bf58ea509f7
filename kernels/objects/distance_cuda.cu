#include "kernels/objects/distance.h"
#include "kernels/objects/launch.cuh"

enum { WARPS = GI_ROW_THREADS / GI_WARP, LONG_SEARCH = 32, LOADS_IN_FLIGHT = 16 };

static __global__ void mark_zeros(const __grid_constant__ gi_call call)
{
    if (gi_row_item() < call.out.width)
        gi_mark_zeros_at(&call, gi_row_item(), gi_block_row(call));
}

void gi_mark_zeros_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_of_items(call, call->out.width);
    mark_zeros GI_LAUNCH(grid)(*call);
}

/* A thread walks one column: down in the grid's first row, and up in its second. */
static __global__ void link_strips(const __grid_constant__ gi_call call)
{
    int x = gi_row_item(), last = call.in[0].height - 1;
    bool goes_up = blockIdx.x;
    int32_t nearest = goes_up ? 2 * GI_NO_ZERO : -GI_NO_ZERO;
    for (int done = 0; done <= last && x < call.out.width; done += LOADS_IN_FLIGHT) {
        int32_t words[LOADS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            int walked = min(done + i, last);
            words[i] = gi_strip_row(&call, 0, goes_up ? last - walked : walked)[x];
        }
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            int strip = goes_up ? last - done - i : done + i;
            if (done + i <= last)
                gi_strip_row(&call, 1 + goes_up, strip)[x] = nearest;
            nearest = goes_up ? gi_first_zero(words[i], strip, nearest)
                              : gi_last_zero(words[i], strip, nearest);
        }
    }
}

void gi_link_strips_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_of_items(call, call->out.width);
    grid.blocks.x = 2;
    link_strips GI_LAUNCH(grid)(*call);
}

struct candidate {
    int64_t square;
    int column;
};

/* The leftmost of the nearest among the columns first, first + step... up to last. */
static __device__ candidate search(const int32_t *vertical, int x, int first, int last, int step)
{
    candidate best = { INT64_MAX, first };
    for (int column = first; column <= last; column += step) {
        int64_t square = gi_squared_distance(vertical, x, column);
        if (square < best.square)
            best = { square, column };
    }
    return best;
}

/* Each lane searches for its own x. The warp takes on the long searches together. */
static __device__ int search_in_warp(const int32_t *vertical, int x, int first, int last)
{
    bool is_long = last - first >= LONG_SEARCH;
    int lane = threadIdx.x % GI_WARP,
        column = is_long ? 0 : search(vertical, x, first, last, 1).column;
    for (unsigned left = __ballot_sync(GI_WHOLE_WARP, is_long); left; left &= left - 1) {
        int owner = __ffs(left) - 1;
        candidate best = search(vertical, __shfl_sync(GI_WHOLE_WARP, x, owner),
                                __shfl_sync(GI_WHOLE_WARP, first, owner) + lane,
                                __shfl_sync(GI_WHOLE_WARP, last, owner), GI_WARP);
        for (int other = GI_WARP / 2; other > 0; other /= 2) {
            candidate rival = { __shfl_xor_sync(GI_WHOLE_WARP, best.square, other),
                                __shfl_xor_sync(GI_WHOLE_WARP, best.column, other) };
            if (rival.square < best.square ||
                (rival.square == best.square && rival.column < best.column))
                best = rival;
        }
        if (lane == owner)
            column = best.column;
    }
    return column;
}

/* A block takes a row. The nearest column never moves left as x moves right, so the row is solved
 * by bisection: each level searches only between the answers of the levels before it, and so goes
 * over the row once, whatever the picture. */
template <bool in_shared_memory>
static __global__ void distance_rows(const __grid_constant__ gi_call call)
{
    extern __shared__ int32_t space[];
    int y = gi_block_row(call), width = call.out.width;
    float *out = (float *)gi_plane_row(&call.out, y);
    int32_t *vertical = in_shared_memory ? space : gi_out_row<int32_t>(call.temp, blockIdx.x);
    int32_t *nearest = in_shared_memory ? space + width : (int32_t *)out;
    for (int x = threadIdx.x; x < width; x += GI_ROW_THREADS)
        vertical[x] = gi_vertical_distance(&call, x, y);
    __syncthreads();

    for (int step = 1 << (31 - __clz(width)); step > 0; step /= 2) {
        int count = (width / step + 1) / 2;
        /* The few searches of the first levels are long, so they are dealt out among the warps. */
        int own = count < GI_ROW_THREADS ? threadIdx.x % GI_WARP * WARPS + threadIdx.x / GI_WARP
                                         : threadIdx.x;
        for (int done = 0; done < count; done += GI_ROW_THREADS) {
            bool has_work = done + own < count;
            int x = has_work ? (2 * (done + own) + 1) * step - 1 : 0, first = 0, last = -1;
            if (has_work) {
                first = max(x >= step ? nearest[x - step] : 0, x - vertical[x]);
                last = min(x + step < width ? nearest[x + step] : width - 1, x + vertical[x]);
            }
            int column = search_in_warp(vertical, x, first, last);
            if (has_work)
                nearest[x] = column;
        }
        __syncthreads();
    }
    for (int x = threadIdx.x; x < width; x += GI_ROW_THREADS)
        out[x] = gi_distance_from_square(gi_squared_distance(vertical, x, nearest[x]));
}

void gi_distance_rows_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_of_rows(call, GI_ROW_THREADS);
    size_t bytes = 2 * sizeof(int32_t) * call->out.width;
    if (call->out.width <= GI_SHARED_WIDTH)
        distance_rows<true><<<grid.blocks, grid.threads, bytes, grid.stream>>>(*call);
    else
        distance_rows<false> GI_LAUNCH(grid)(*call);
}

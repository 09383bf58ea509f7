/* Folds small centred squares without shared memory. A thread keeps a column of quads in registers
 * and gets its neighbours' column totals by shuffles, so a warp's outer lanes only supply those. */
#ifndef GI_KERNELS_WINDOW_FOLD_SMALL_CUH
#define GI_KERNELS_WINDOW_FOLD_SMALL_CUH

#include "kernels/window/doubling.cuh"

enum { GI_SMALL_COLUMNS = 4 * (32 - 2) };

/* One window of a size known when compiling. Neighbouring windows share their equal terms. */
template <class Op, int SIZE> __device__ float gi_fold_fixed(const float *values)
{
    if constexpr (SIZE == 1) {
        return values[0];
    } else {
        constexpr int last = SIZE > 8 ? 8 : SIZE > 4 ? 4 : SIZE > 2 ? 2 : 1;
        static_assert(SIZE <= 2 * last);
        return Op::combine(gi_fold_fixed<Op, SIZE - last>(values),
                           gi_fold_fixed<Op, last>(values + SIZE - last));
    }
}

/* The results for a lane's quad, from the warp's column totals. */
template <class Op, int SIZE> __device__ float4 gi_fold_across_lanes(const float (&own)[4])
{
    constexpr int lead = SIZE / 2;
    float totals[SIZE + 3];
#pragma unroll
    for (int i = 0; i < SIZE + 3; i++) {
        float total = own[(i - lead) & 3];
        totals[i] = i < lead       ? __shfl_up_sync(~0u, total, 1)
                    : i < lead + 4 ? total
                                   : __shfl_down_sync(~0u, total, 1);
    }
    return make_float4(gi_fold_fixed<Op, SIZE>(totals), gi_fold_fixed<Op, SIZE>(totals + 1),
                       gi_fold_fixed<Op, SIZE>(totals + 2), gi_fold_fixed<Op, SIZE>(totals + 3));
}

template <class Op, class Reads, int SIZE, int ROWS, class Sink>
__global__ void gi_fold_small_kernel(const __grid_constant__ gi_fold<Sink> fold)
{
    constexpr int span = ROWS + SIZE - 1;
    const gi_plane &out = fold.sink.out;
    int lane = threadIdx.x, x = blockIdx.x * GI_SMALL_COLUMNS + 4 * (lane - 1);
    int y = out.rows.first + (blockIdx.y * blockDim.y + threadIdx.y) * ROWS, top = y - SIZE / 2;
    int rows = out.rows.first + out.rows.count - y;
    if (rows <= 0)
        return;

    float4 quads[span];
#pragma unroll
    for (int i = 0; i < span; i++)
        quads[i] = gi_nearest_quad<Reads>(fold.source, x, top + i);
    if (!fold.source.holds(x, top, 4, span) && x < out.width + SIZE / 2) {
#pragma unroll
        for (int i = 0; i < span; i++)
            if (!fold.source.holds(x, top + i, 4, 1))
                quads[i] = gi_border_quad<Reads>(fold.source, x, top + i);
    }

    float columns[4][span];
#pragma unroll
    for (int i = 0; i < span; i++) {
        columns[0][i] = quads[i].x;
        columns[1][i] = quads[i].y;
        columns[2][i] = quads[i].z;
        columns[3][i] = quads[i].w;
    }
    bool writes = lane > 0 && lane < 31 && x < out.width;
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        float totals[4];
#pragma unroll
        for (int i = 0; i < 4; i++)
            totals[i] = gi_fold_fixed<Op, SIZE>(columns[i] + row);
        float4 results = gi_fold_across_lanes<Op, SIZE>(totals);
        if (writes && row < rows)
            fold.sink.put(x, y + row, results);
    }
}

/* Returns false, having done nothing, unless the fold is a plain centred square of SIZE. */
template <class Op, class Reads, int SIZE, int ROWS = 4, class Sink>
bool gi_fold_small(const gi_fold<Sink> &fold, cudaStream_t stream, int warps = 4)
{
    if (fold.size.width != SIZE || fold.size.height != SIZE || fold.lead.width != SIZE / 2 ||
        fold.lead.height != SIZE / 2 || fold.source.replaces_nan)
        return false;
    const gi_plane &out = fold.sink.out;
    dim3 grid(gi_pieces(out.width, GI_SMALL_COLUMNS), gi_pieces(out.rows.count, warps * ROWS));
    gi_fold_small_kernel<Op, Reads, SIZE, ROWS><<<grid, dim3(32, warps), 0, stream>>>(fold);
    return true;
}

#endif

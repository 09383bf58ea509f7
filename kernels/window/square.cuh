/* Small square windows on a GPU, in registers. A thread reads a column of quads, each once, and
 * gets the columns to either side from the neighbouring lanes. So the first and last lanes of a
 * warp only read.
 *
 * A `Filter` has the constant `size`, which is 3 or 5, and `run<LEAD>(pixels, put)`. That calls
 * put(row, results) for each of GI_SQUARE_ROWS rows, whose windows start at pixels[row]. */
#ifndef GI_KERNELS_WINDOW_SQUARE_CUH
#define GI_KERNELS_WINDOW_SQUARE_CUH

#include "kernels/grid.cuh"
#include "kernels/window/source.cuh"

enum {
    GI_SQUARE_ROWS = 8,   /* of results, for each thread */
    GI_SQUARE_QUADS = 30, /* of results, across a warp */
    GI_SQUARE_WARPS = 4,
};

/* Sets `line` to the columns that this lane's four windows cover, given each lane's own four. */
template <int LEAD, class Value, int LENGTH>
__device__ __forceinline__ void gi_share_columns(Value (&line)[LENGTH], const Value (&own)[4])
{
#pragma unroll
    for (int i = 0; i < LENGTH; i++) {
        int column = i - LEAD;
        line[i] = column < 0   ? __shfl_up_sync(~0u, own[column & 3], 1)
                  : column < 4 ? own[column & 3]
                               : __shfl_down_sync(~0u, own[column & 3], 1);
    }
}

template <class Filter, class Reads, int LEAD>
__global__ void __launch_bounds__(32 * GI_SQUARE_WARPS, 4)
    gi_square_kernel(const __grid_constant__ gi_source source, Filter filter, gi_plane out)
{
    constexpr int lines = GI_SQUARE_ROWS + Filter::size - 1;
    int quad = blockIdx.x * GI_SQUARE_QUADS + threadIdx.x - 1;
    int first = gi_grid_row() * GI_SQUARE_ROWS, top = out.rows.first + first - LEAD;
    if (first >= out.rows.count)
        return;

    float4 quads[lines];
#pragma unroll
    for (int y = 0; y < lines; y++)
        quads[y] = gi_nearest_quad<Reads>(source, 4 * quad, top + y, source.last_row);
    if (!source.holds(4 * quad, top, 4, lines) && 4 * quad < source.plane.width + 4) {
#pragma unroll
        for (int y = 0; y < lines; y++)
            quads[y] = gi_border_quad<Reads>(source, 4 * quad, top + y);
    }
    float pixels[lines][4];
    memcpy(pixels, quads, sizeof pixels);

    bool writes = threadIdx.x - 1 < GI_SQUARE_QUADS && 4 * quad < out.width;
    filter.template run<LEAD>(pixels, [&](int row, const float(&results)[4]) {
        if (writes && first + row < out.rows.count)
            gi_out_row<float4>(out, first + row)[quad] =
                make_float4(results[0], results[1], results[2], results[3]);
    });
}

static inline bool gi_is_square(const gi_window *window, int size)
{
    return window->size.width == size && window->size.height == size;
}

template <class Filter> void gi_square_launch(const gi_call *call, Filter filter)
{
    constexpr int half = Filter::size / 2;
    const gi_window *window = (const gi_window *)call->args;
    bool centred = gi_window_lead(window, Filter::size) == half;
    auto kernel = gi_reads_textures(call)
                      ? (centred ? gi_square_kernel<Filter, gi_texture_reads, half>
                                 : gi_square_kernel<Filter, gi_texture_reads, 0>)
                      : (centred ? gi_square_kernel<Filter, gi_global_reads, half>
                                 : gi_square_kernel<Filter, gi_global_reads, 0>);
    gi_grid grid = { dim3(GI_DIV_UP(call->out.width, 4 * GI_SQUARE_QUADS),
                          GI_DIV_UP(call->out.rows.count, GI_SQUARE_ROWS * GI_SQUARE_WARPS)),
                     dim3(32, GI_SQUARE_WARPS), (cudaStream_t)call->stream };
    kernel GI_LAUNCH(grid)(gi_window_source(call, window), filter, call->out);
}

#endif

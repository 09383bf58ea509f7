/* Reduces both axes of a small window in one launch, in a tile of shared memory that holds in turn
 * the pixels, the column totals and the results. */
#ifndef GI_KERNELS_WINDOW_REDUCE_TILE_CUH
#define GI_KERNELS_WINDOW_REDUCE_TILE_CUH

#include "kernels/window/doubling.cuh"

enum {
    GI_TILE_MAX_SIZE = 31,
    GI_TILE_QUADS = 32, /* read across; the results are fewer by the window's width */
    GI_TILE_COLUMNS = 4 * GI_TILE_QUADS,
    GI_TILE_ROWS = 32, /* of results */
    GI_TILE_THREADS = GI_TILE_ROWS * GI_TILE_COLUMNS / GI_RUN,
    /* Odd in quads and in floats, so that lanes which take a row each use different banks. */
    GI_TILE_PITCH = GI_TILE_COLUMNS + 4,
    GI_TILE_TOTALS_PITCH = GI_TILE_COLUMNS + 1,
};

/* Each thread takes a run down one column. */
template <class Op> __device__ void gi_reduce_tile_columns(float *tile, int size)
{
    int column = threadIdx.x % GI_TILE_COLUMNS, row = threadIdx.x / GI_TILE_COLUMNS * GI_RUN;
    float totals[GI_RUN];
    gi_start_run<Op>(totals);
    gi_reduce_run<Op, GI_TILE_PITCH, GI_TILE_MAX_SIZE>(totals, tile + row * GI_TILE_PITCH + column,
                                                       size);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < GI_RUN; i++)
        tile[(row + i) * GI_TILE_TOTALS_PITCH + column] = totals[i];
}

/* Each thread takes a run along one row. The first window starts `skew` columns in. */
template <class Op>
__device__ void gi_reduce_tile_rows(float *tile, int size, int skew, int columns)
{
    int row = threadIdx.x % GI_TILE_ROWS, column = threadIdx.x / GI_TILE_ROWS * GI_RUN;
    float totals[GI_RUN];
    gi_start_run<Op>(totals);
    if (column < columns)
        gi_reduce_run<Op, 1, GI_TILE_MAX_SIZE>(
            totals, tile + row * GI_TILE_TOTALS_PITCH + skew + column, size);
    __syncthreads();
    float4 *results = (float4 *)(tile + row * GI_TILE_PITCH + column);
#pragma unroll
    for (int i = 0; i < GI_RUN; i += 4)
        results[i / 4] = make_float4(totals[i], totals[i + 1], totals[i + 2], totals[i + 3]);
}

template <class Op, class Reads, class Sink>
__global__ void __launch_bounds__(GI_TILE_THREADS, 4)
    gi_reduce_tile_kernel(const __grid_constant__ gi_reduce<Sink> job, int columns)
{
    constexpr int pitch = GI_TILE_PITCH / 4;
    constexpr int batch = (GI_TILE_ROWS + GI_TILE_MAX_SIZE + 1) * GI_TILE_QUADS / GI_TILE_THREADS;
    extern __shared__ float4 shared[];

    const gi_plane &out = job.sink.out;
    int x = blockIdx.x * columns, y = out.rows.first + blockIdx.y * GI_TILE_ROWS;
    int skew = -job.lead.width & 3;
    auto slot = [](unsigned index) {
        return index / GI_TILE_QUADS * pitch + index % GI_TILE_QUADS;
    };

    gi_read_tile<Reads, GI_TILE_QUADS, GI_TILE_THREADS, batch>(
        job.source, x - job.lead.width - skew, y - job.lead.height,
        (GI_TILE_ROWS + job.size.height - 1) * GI_TILE_QUADS,
        [&](unsigned index, int ahead, float4 quad) {
            (shared + slot(index))[slot(ahead)] = quad;
        });
    __syncthreads();
    gi_reduce_tile_columns<Op>((float *)shared, job.size.height);
    __syncthreads();
    gi_reduce_tile_rows<Op>((float *)shared, job.size.width, skew, columns);
    __syncthreads();

    int quad = threadIdx.x % GI_TILE_QUADS,
        rows = min(GI_TILE_ROWS, out.rows.first + out.rows.count - y);
    if (4 * quad < min(columns, out.width - x))
        for (int row = threadIdx.x / GI_TILE_QUADS; row < rows;
             row += GI_TILE_THREADS / GI_TILE_QUADS)
            job.sink.put(x + 4 * quad, y + row, shared[row * pitch + quad]);
}

template <class Op, class Reads, class Sink>
void gi_reduce_tile(const gi_reduce<Sink> &job, cudaStream_t stream)
{
    const gi_plane &out = job.sink.out;
    /* Whole 32-byte sectors, so that no two blocks write parts of one. */
    int columns = (GI_TILE_COLUMNS - (-job.lead.width & 3) - (job.size.width - 1)) & ~7;
    size_t bytes = (GI_TILE_ROWS + job.size.height - 1) * GI_TILE_PITCH * sizeof(float);
    dim3 grid(GI_DIV_UP(out.width, columns), GI_DIV_UP(out.rows.count, GI_TILE_ROWS));
    gi_reduce_tile_kernel<Op, Reads><<<grid, GI_TILE_THREADS, bytes, stream>>>(job, columns);
}

#endif

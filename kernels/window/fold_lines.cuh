/* Folds one axis of a window of up to 1023, in two trips through shared memory. The first takes the
 * blocks shorter than 16 and makes blocks of 16. The second does the same again to every 16th of
 * those, which gives the rest. A tile is LINES columns side by side, or one row if LINES is 1. */
#ifndef GI_KERNELS_WINDOW_FOLD_LINES_CUH
#define GI_KERNELS_WINDOW_FOLD_LINES_CUH

#include "kernels/window/doubling.cuh"

enum {
    GI_LINES_STEP = GI_RUN * GI_RUN, /* a tile's results along a line are a multiple of this */
    GI_LINES_MAX_THREADS = 512,
};

#ifndef GI_LINES_SHARED
#define GI_LINES_SHARED 65536
#endif

/* Where a position along the first line lies. A gap after each run spreads runs over the banks. */
template <int LINES> __host__ __device__ unsigned gi_line_slot(unsigned position)
{
    return (position + position / GI_RUN) * LINES;
}

/* The runs that make all the blocks of GI_RUN in `length` windows of `size`. */
static inline __host__ __device__ int gi_line_runs(int length, int size)
{
    return (length + size - 1) / GI_RUN;
}

/* The floats for a tile's values: those runs, and the one that the last reads into. */
template <int LINES> __host__ __device__ unsigned gi_line_floats(int length, int size)
{
    return gi_line_slot<LINES>((gi_line_runs(length, size) + 1) * GI_RUN);
}

/* Starts the totals, and replaces the values by blocks. Runs read only ahead of where they write,
 * so one barrier a round keeps that safe. */
template <class Op, int LINES>
__device__ void gi_fold_lines_near(float *tile, float *tile_totals, int length, int size)
{
    unsigned tasks = gi_line_runs(length, size) * LINES;
    for (unsigned first = 0; first < tasks; first += blockDim.x) {
        unsigned task = first + threadIdx.x, run = task / LINES;
        unsigned slot = run * gi_line_slot<LINES>(GI_RUN) + task % LINES;
        float values[GI_RUN_VALUES], totals[GI_RUN];
        if (task < tasks) {
#pragma unroll
            for (int i = 0; i < GI_RUN_VALUES; i++)
                values[i] = tile[slot + gi_line_slot<LINES>(i)];
        }
        __syncthreads();
        if (task >= tasks)
            continue;
        bool has_windows = (int)run * GI_RUN < length;
        gi_start_run<Op>(totals);
        gi_fold_short_blocks<Op>(totals, values, size);
#pragma unroll
        for (int i = 0; i < GI_RUN; i++) {
            tile[slot + i * LINES] = values[i];
            if (has_windows)
                tile_totals[slot + i * LINES] = totals[i];
        }
    }
}

/* Completes the totals. A thread's run is every 16th window. */
template <class Op, int LINES, int MAX_SIZE>
__device__ void gi_fold_lines_far(const float *tile, float *tile_totals, int length, int size)
{
    constexpr int stride = (GI_RUN + 1) * LINES;
    for (unsigned task = threadIdx.x; task < (unsigned)length / GI_RUN * LINES;
         task += blockDim.x) {
        unsigned line = task % LINES, run = task / LINES;
        unsigned position = run / GI_RUN * GI_LINES_STEP + run % GI_RUN;
        float *kept = tile_totals + gi_line_slot<LINES>(position) + line, totals[GI_RUN];
#pragma unroll
        for (int i = 0; i < GI_RUN; i++)
            totals[i] = kept[i * stride];
        gi_fold_run<Op, stride, MAX_SIZE / GI_RUN>(
            totals, tile + gi_line_slot<LINES>(position + size % GI_RUN) + line, size / GI_RUN);
#pragma unroll
        for (int i = 0; i < GI_RUN; i++)
            kept[i * stride] = totals[i];
    }
}

/* From a tile of values, just written, to its totals, ready to read. */
template <class Op, int LINES, int MAX_SIZE>
__device__ const float *gi_fold_lines(float *tile, int length, int size)
{
    float *totals = tile + gi_line_floats<LINES>(length, size);
    __syncthreads();
    gi_fold_lines_near<Op, LINES>(tile, totals, length, size);
    __syncthreads();
    gi_fold_lines_far<Op, LINES, MAX_SIZE>(tile, totals, length, size);
    __syncthreads();
    return totals;
}

template <class Op, class Reads, int LINES, int MAX_SIZE, int BATCH, class Sink>
__global__ void __launch_bounds__(GI_LINES_MAX_THREADS, 2)
    gi_fold_columns_kernel(const __grid_constant__ gi_fold<Sink> fold, int length)
{
    constexpr unsigned across = LINES / 4;
    extern __shared__ float4 shared[];
    const gi_plane &out = fold.sink.out;
    int x = blockIdx.x * LINES, y = out.rows.first + blockIdx.y * length, size = fold.size.height;
    int rows = min(length, out.rows.first + out.rows.count - y);
    auto slot = [](unsigned index) {
        return gi_line_slot<across>(index / across) + index % across;
    };

    gi_read_tile<Reads, across, BATCH>(
        fold.source, x, y - fold.lead.height, (rows + size - 1) * across,
        [&](unsigned index, float4 quad) { shared[slot(index)] = quad; });
    const float4 *totals =
        (const float4 *)gi_fold_lines<Op, LINES, MAX_SIZE>((float *)shared, length, size);

    x += threadIdx.x % across * 4;
    if (x < out.width)
        for (unsigned index = threadIdx.x; index < rows * across; index += blockDim.x)
            fold.sink.put(x, y + index / across, totals[slot(index)]);
}

template <class Op, class Reads, int MAX_SIZE, int BATCH, class Sink>
__global__ void __launch_bounds__(GI_LINES_MAX_THREADS, 2)
    gi_fold_rows_kernel(const __grid_constant__ gi_fold<Sink> fold, int length)
{
    extern __shared__ float4 shared[];
    const gi_plane &out = fold.sink.out;
    int x = blockIdx.x * length, y = out.rows.first + blockIdx.y, size = fold.size.width;
    int columns = min(length, out.width - x), skew = -fold.lead.width & 3;
    float *tile = (float *)shared;

    gi_read_tile<Reads, 0, BATCH>(
        fold.source, x - fold.lead.width - skew, y, (skew + columns + size + 2) / 4,
        [&](unsigned index, float4 quad) {
            const float pixels[] = { quad.x, quad.y, quad.z, quad.w };
#pragma unroll
            for (int i = 0; i < 4; i++)
                if (unsigned position = 4 * index + i - skew; (int)position >= 0)
                    tile[gi_line_slot<1>(position)] = pixels[i];
        });
    const float *totals = gi_fold_lines<Op, 1, MAX_SIZE>(tile, length, size);

    for (int column = 4 * threadIdx.x; column < columns; column += 4 * blockDim.x) {
        const float *quad = totals + gi_line_slot<1>(column);
        fold.sink.put(x + column, y, make_float4(quad[0], quad[1], quad[2], quad[3]));
    }
}

template <int LINES> size_t gi_lines_bytes(int length, int size)
{
    return (gi_line_floats<LINES>(length, size) + gi_line_slot<LINES>(length)) * sizeof(float);
}

/* For a window one pixel wide. */
template <class Op, class Reads, int LINES, int MAX_SIZE, int BATCH = 6, class Sink>
void gi_fold_columns(const gi_fold<Sink> &fold, cudaStream_t stream, int length, int threads)
{
    const gi_plane &out = fold.sink.out;
    auto kernel = gi_fold_columns_kernel<Op, Reads, LINES, MAX_SIZE, BATCH, Sink>;
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, GI_LINES_SHARED);
    dim3 grid(gi_pieces(out.width, LINES), gi_pieces(out.rows.count, length));
    size_t bytes = gi_lines_bytes<LINES>(length, fold.size.height);
    kernel<<<grid, threads, bytes, stream>>>(fold, length);
}

/* For a window one pixel high. */
template <class Op, class Reads, int MAX_SIZE, int BATCH = 5, class Sink>
void gi_fold_rows(const gi_fold<Sink> &fold, cudaStream_t stream, int longest, int threads)
{
    const gi_plane &out = fold.sink.out;
    int tiles = gi_pieces(out.width, longest);
    int length = gi_pieces(out.width, tiles * GI_LINES_STEP) * GI_LINES_STEP;
    size_t bytes = gi_lines_bytes<1>(length, fold.size.width);
    gi_fold_rows_kernel<Op, Reads, MAX_SIZE, BATCH>
        <<<dim3(tiles, out.rows.count), threads, bytes, stream>>>(fold, length);
}

#endif

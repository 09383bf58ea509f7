/* Reduces one axis of a window of up to 1023, in two trips through shared memory. The first takes
 * the blocks shorter than 16 and makes blocks of 16. The second does the same again to every 16th
 * of those, which gives the rest. A tile is some columns side by side, or part of one row. */
#ifndef GI_KERNELS_WINDOW_REDUCE_LINES_CUH
#define GI_KERNELS_WINDOW_REDUCE_LINES_CUH

#include "kernels/window/doubling.cuh"

enum {
    GI_LINES_STEP = GI_RUN * GI_RUN,  /* a tile's results along a line are a multiple of this */
    GI_LINES_SHARED_BYTES = 64 << 10, /* every GPU has this for a block, and one step fits in it */
};

/* The tuning of a kernel for windows of up to MAX_SIZE: a tile of LINES by at most LENGTH results,
 * THREADS that each have BATCH reads in flight, and registers for BLOCKS to run at once. */
template <int MAX_SIZE, int LINES, int LENGTH, int THREADS, int BATCH, int BLOCKS>
struct gi_lines_shape {
    static constexpr int max_size = MAX_SIZE, lines = LINES, length = LENGTH;
    static constexpr int threads = THREADS, batch = BATCH, blocks = BLOCKS;
};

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
template <class Op, class Shape>
__device__ void gi_reduce_lines_near(float *tile, float *tile_totals, int length, int size)
{
    unsigned tasks = gi_line_runs(length, size) * Shape::lines;
    for (unsigned first = 0; first < tasks; first += Shape::threads) {
        unsigned task = first + threadIdx.x, run = task / Shape::lines;
        unsigned slot = run * gi_line_slot<Shape::lines>(GI_RUN) + task % Shape::lines;
        float values[GI_RUN_VALUES], totals[GI_RUN];
        if (task < tasks) {
#pragma unroll
            for (int i = 0; i < GI_RUN_VALUES; i++)
                values[i] = tile[slot + gi_line_slot<Shape::lines>(i)];
        }
        __syncthreads();
        if (task >= tasks)
            continue;
        bool has_windows = (int)run * GI_RUN < length;
        gi_start_run<Op>(totals);
        gi_reduce_short_blocks<Op>(totals, values, GI_RUN | (has_windows ? size % GI_RUN : 0));
#pragma unroll
        for (int i = 0; i < GI_RUN; i++) {
            tile[slot + i * Shape::lines] = values[i];
            if (has_windows)
                tile_totals[slot + i * Shape::lines] = totals[i];
        }
    }
}

/* Completes the totals. A thread's run is every 16th window. */
template <class Op, class Shape>
__device__ void gi_reduce_lines_far(const float *tile, float *tile_totals, int length, int size)
{
    constexpr int stride = (GI_RUN + 1) * Shape::lines;
    for (unsigned task = threadIdx.x; task < (unsigned)length / GI_RUN * Shape::lines;
         task += Shape::threads) {
        unsigned line = task % Shape::lines, run = task / Shape::lines;
        unsigned position = run / GI_RUN * GI_LINES_STEP + run % GI_RUN;
        float *partial = tile_totals + gi_line_slot<Shape::lines>(position) + line, totals[GI_RUN];
#pragma unroll
        for (int i = 0; i < GI_RUN; i++)
            totals[i] = partial[i * stride];
        gi_reduce_run<Op, stride, Shape::max_size / GI_RUN>(
            totals, tile + gi_line_slot<Shape::lines>(position + size % GI_RUN) + line,
            size / GI_RUN);
#pragma unroll
        for (int i = 0; i < GI_RUN; i++)
            partial[i * stride] = totals[i];
    }
}

/* From a tile of values, just written, to its totals, ready to read. */
template <class Op, class Shape>
__device__ const float *gi_reduce_lines(float *tile, int length, int size)
{
    float *totals = tile + gi_line_floats<Shape::lines>(length, size);
    __syncthreads();
    gi_reduce_lines_near<Op, Shape>(tile, totals, length, size);
    __syncthreads();
    gi_reduce_lines_far<Op, Shape>(tile, totals, length, size);
    __syncthreads();
    return totals;
}

template <class Op, class Reads, class Shape, class Sink>
__global__ void __launch_bounds__(Shape::threads, Shape::blocks)
    gi_reduce_columns_kernel(const __grid_constant__ gi_reduce<Sink> job, int length)
{
    constexpr unsigned across = Shape::lines / 4;
    static_assert(Shape::threads / across % GI_RUN == 0, "slots must add up");
    extern __shared__ float4 shared[];
    const gi_plane &out = job.sink.out;
    int x = blockIdx.x * Shape::lines, y = out.rows.first + blockIdx.y * length;
    int size = job.size.height, rows = min(length, out.rows.first + out.rows.count - y);
    auto slot = [](unsigned index) {
        return gi_line_slot<across>(index / across) + index % across;
    };

    gi_read_tile<Reads, across, Shape::threads, Shape::batch>(
        job.source, x, y - job.lead.height, (rows + size - 1) * across,
        [&](unsigned index, int ahead, float4 quad) {
            (shared + slot(index))[slot(ahead)] = quad;
        });
    const float4 *totals =
        (const float4 *)gi_reduce_lines<Op, Shape>((float *)shared, length, size);

    x += threadIdx.x % across * 4;
    if (x < out.width)
        for (unsigned index = threadIdx.x; index < rows * across; index += Shape::threads)
            job.sink.put(x, y + index / across, totals[slot(index)]);
}

template <class Op, class Reads, class Shape, class Sink>
__global__ void __launch_bounds__(Shape::threads, Shape::blocks)
    gi_reduce_rows_kernel(const __grid_constant__ gi_reduce<Sink> job, int length, unsigned tiles)
{
    extern __shared__ float4 shared[];
    const gi_plane &out = job.sink.out;
    int x = blockIdx.x % tiles * length, y = out.rows.first + blockIdx.x / tiles;
    int size = job.size.width, columns = min(length, out.width - x), skew = -job.lead.width & 3;
    /* The pixels before the first window land in a spare run. */
    float *spare = (float *)shared, *tile = spare + gi_line_slot<1>(GI_RUN);

    gi_read_tile<Reads, 0, Shape::threads, Shape::batch>(
        job.source, x - job.lead.width - skew, y, (skew + columns + size + 2) / 4,
        [&](unsigned index, int ahead, float4 quad) {
            const float pixels[] = { quad.x, quad.y, quad.z, quad.w };
            unsigned position = GI_RUN + 4 * index - skew;
            float *shifted = spare + gi_line_slot<1>(4 * ahead);
#pragma unroll
            for (int i = 0; i < 4; i++)
                shifted[gi_line_slot<1>(position + i)] = pixels[i];
        });
    const float *totals = gi_reduce_lines<Op, Shape>(tile, length, size);

    for (int column = 4 * threadIdx.x; column < columns; column += 4 * Shape::threads) {
        const float *quad = totals + gi_line_slot<1>(column);
        job.sink.put(x + column, y, make_float4(quad[0], quad[1], quad[2], quad[3]));
    }
}

template <int LINES> int gi_lines_bytes(int length, int size)
{
    return (gi_line_floats<LINES>(length, size) + gi_line_slot<LINES>(length)) * sizeof(float);
}

/* The shared memory that leaves room for a second block, each with the driver's own KiB. A failure
 * here, as in a launch, is left for the back end to find. */
static inline int gi_half_of_shared_memory()
{
    int device = 0, bytes = 0;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerMultiprocessor, device);
    return bytes / 2 - 1024;
}

/* For a window one pixel wide. Long tiles read the fewest rows twice. */
template <class Op, class Reads, class Shape, class Sink>
void gi_reduce_columns(const gi_reduce<Sink> &job, cudaStream_t stream)
{
    const gi_plane &out = job.sink.out;
    int length = Shape::length, room = gi_half_of_shared_memory();
    auto bytes = [&] { return gi_lines_bytes<Shape::lines>(length, job.size.height); };
    while (length > GI_LINES_STEP && (bytes() > room || length - GI_LINES_STEP >= out.rows.count))
        length -= GI_LINES_STEP;

    auto kernel = gi_reduce_columns_kernel<Op, Reads, Shape, Sink>;
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         GI_MAX(room, (int)GI_LINES_SHARED_BYTES));
    dim3 grid(GI_DIV_UP(out.width, Shape::lines), GI_DIV_UP(out.rows.count, length));
    kernel<<<grid, Shape::threads, bytes(), stream>>>(job, length);
}

/* For a window one pixel high. A row is cut into even tiles. */
template <class Op, class Reads, class Shape, class Sink>
void gi_reduce_rows(const gi_reduce<Sink> &job, cudaStream_t stream)
{
    const gi_plane &out = job.sink.out;
    int tiles = GI_DIV_UP(out.width, Shape::length);
    int length = GI_DIV_UP(out.width, tiles * GI_LINES_STEP) * GI_LINES_STEP;
    size_t bytes =
        gi_lines_bytes<1>(length, job.size.width) + gi_line_slot<1>(GI_RUN) * sizeof(float);
    gi_reduce_rows_kernel<Op, Reads, Shape>
        <<<tiles * out.rows.count, Shape::threads, bytes, stream>>>(job, length, tiles);
}

#endif

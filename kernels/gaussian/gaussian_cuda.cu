/* The gaussian on a GPU. A small window takes one launch, with a tile of shared memory that holds
 * in turn the pixels, the weighed columns and the results. */
#include "kernels/gaussian/weigh.cuh"

enum {
    RUN = 16,
    QUADS = 32, /* read across; the results are fewer by the window's width */
    COLUMNS = 4 * QUADS,
    ROWS = 32, /* of results */
    THREADS = ROWS * COLUMNS / RUN,
    READS_IN_FLIGHT = 6,
    /* Odd in floats and in quads, so that lanes which take a row each use different banks. */
    SUMS_PITCH = COLUMNS + 1,
    RESULTS_PITCH = QUADS + 1,
};

using single = gi_numbers<float, 1>;

/* Each thread takes a run down one column. */
static __device__ void weigh_columns(single *tile, const gi_gaussian_line &down)
{
    int column = threadIdx.x % COLUMNS, row = threadIdx.x / COLUMNS * RUN;
    const single *centre = tile + (row + down.radius) * COLUMNS + column;
    single sums[RUN];
    gi_weigh_run(sums, down, [&](int i) { return centre[i * COLUMNS]; });
    __syncthreads();
#pragma unroll
    for (int i = 0; i < RUN; i++)
        tile[(row + i) * SUMS_PITCH + column] = sums[i];
}

/* Each thread takes a run along one row. The first window starts `skew` columns in. */
static __device__ void weigh_rows(single *tile, const gi_gaussian_line &across, int skew,
                                  int columns)
{
    int row = threadIdx.x % ROWS, column = threadIdx.x / ROWS * RUN;
    const single *centre = tile + row * SUMS_PITCH + skew + across.radius + column;
    single sums[RUN] = {};
    if (column < columns)
        gi_weigh_run(sums, across, [&](int i) { return centre[i]; });
    __syncthreads();
    float4 *results = (float4 *)tile + row * RESULTS_PITCH + column / 4;
#pragma unroll
    for (int i = 0; i < RUN; i += 4)
        results[i / 4] =
            make_float4(sums[i].at[0], sums[i + 1].at[0], sums[i + 2].at[0], sums[i + 3].at[0]);
}

template <class Reads>
__global__ void __launch_bounds__(THREADS, 4)
    gaussian_tile(const __grid_constant__ gi_gaussian_job job, int columns)
{
    extern __shared__ float4 tile[];
    const gi_plane &out = job.out;
    int x = blockIdx.x * columns, y = out.rows.first + blockIdx.y * ROWS;
    int skew = -job.across.lead & 3;

    gi_read_tile<Reads, QUADS, THREADS, READS_IN_FLIGHT>(
        job.source, x - job.across.lead - skew, y - job.down.lead,
        (ROWS + 2 * job.down.radius) * QUADS,
        [&](unsigned index, int ahead, float4 quad) { (tile + index)[ahead] = quad; });
    __syncthreads();
    weigh_columns((single *)tile, job.down);
    __syncthreads();
    weigh_rows((single *)tile, job.across, skew, columns);
    __syncthreads();

    int quad = threadIdx.x % QUADS, rows = min(ROWS, out.rows.first + out.rows.count - y);
    if (4 * quad < min(columns, out.width - x))
        for (int row = threadIdx.x / QUADS; row < rows; row += THREADS / QUADS)
            ((float4 *)gi_plane_row(&out, y + row))[x / 4 + quad] =
                tile[row * RESULTS_PITCH + quad];
}

static void run_in_tiles(const gi_call *call, const gi_gaussian_job &job)
{
    /* Whole 32-byte sectors, so that no two blocks write parts of one. */
    int columns = (COLUMNS - (-job.across.lead & 3) - 2 * job.across.radius) & ~7;
    size_t bytes =
        GI_MAX((ROWS + 2 * job.down.radius) * QUADS, ROWS * RESULTS_PITCH) * sizeof(float4);
    dim3 grid(GI_DIV_UP(job.out.width, columns), GI_DIV_UP(job.out.rows.count, ROWS));
    auto kernel =
        gi_reads_textures(call) ? gaussian_tile<gi_texture_reads> : gaussian_tile<gi_global_reads>;
    kernel<<<grid, THREADS, bytes, (cudaStream_t)call->stream>>>(job, columns);
}

static gi_gaussian_line line_of(const gi_call *call, gi_gaussian_axis axis, int size)
{
    return { (const float *)gi_plane_row(&call->in[1], axis), size / 2,
             gi_window_lead((const gi_window *)call->args, size) };
}

void gi_gaussian_cuda(const gi_call *call)
{
    const gi_window *window = (const gi_window *)call->args;
    gi_gaussian_job job = { gi_window_source(call, window),
                            call->temp,
                            call->out,
                            line_of(call, GI_GAUSSIAN_ACROSS, window->size.width),
                            line_of(call, GI_GAUSSIAN_DOWN, window->size.height),
                            *window };
    if (gi_gaussian_fits_tile(window))
        run_in_tiles(call, job);
    else
        gi_gaussian_in_passes(call, job);
}

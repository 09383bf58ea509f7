/* The gaussian on a GPU. A small window takes one launch, in which each block walks down a strip.
 *
 * A thread keeps its column's window in registers from one step to the next, so a pixel is read
 * and its column weighed once for the whole strip. Registers need constant indices: the kernel is
 * compiled for a few reaches, and skips the distances that lie beyond the radius. */
#include "kernels/gaussian/weigh.cuh"

enum {
    THREADS = 256, /* one for each column that is read */
    QUADS = THREADS / 4,
    STEP = 16,             /* rows */
    PITCH = QUADS + 1,     /* odd, so that lanes which take a row each use different banks */
    RUNS = THREADS / STEP, /* along each row */
    BLOCK_ROWS = 8 * STEP,
};

template <int REACH> struct strip {
    static constexpr int columns = THREADS - 2 * REACH;
    static constexpr int run = GI_ROUND_UP(columns / RUNS, 4);

    float4 pixels[STEP][QUADS];
    float4 sums[STEP][PITCH];
    float4 results[STEP][columns / 4 + 1];
    /* Of the distances 1 to REACH, and then of the centre. */
    alignas(16) float weights[GI_GAUSSIAN_AXES][REACH + 4];
};

static __device__ __forceinline__ void spread(float4 quad, float *to)
{
    to[0] = quad.x, to[1] = quad.y, to[2] = quad.z, to[3] = quad.w;
}

/* Sets sums[i] to the window round values[REACH + i]. need(i) comes before the first use of the
 * quad at values[i]: a whole line at once would not fit in the registers. */
template <int REACH, int RUN, class Need>
__device__ __forceinline__ void weigh(float (&sums)[RUN], const float (&values)[RUN + 2 * REACH],
                                      const float *weights, int radius, Need need)
{
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        sums[i] = -0.0f;
        if (i % 4 == 0)
            need(i), need(2 * REACH + i);
    }
#pragma unroll
    for (int far = REACH; far > 0; far -= 4) {
        float weight[4];
        spread(*(const float4 *)(weights + far - 4), weight);
        need(REACH - far + RUN), need(REACH + far - 4);
#pragma unroll
        for (int distance = far; distance > far - 4; distance--) {
            if (distance > radius)
                continue;
#pragma unroll
            for (int i = 0; i < RUN; i++)
                sums[i] =
                    gi_add_weighed(sums[i], weight[(distance - 1) % 4],
                                   values[REACH + i - distance] + values[REACH + i + distance]);
        }
    }
#pragma unroll
    for (int i = 0; i < RUN; i++)
        sums[i] = gi_add_weighed(sums[i], weights[REACH], values[REACH + i]);
}

/* Moves the window down by a step, onto the rows in `pixels`. */
template <int REACH>
__device__ __forceinline__ void advance(float (&window)[STEP + 2 * REACH], strip<REACH> &shared)
{
#pragma unroll
    for (int i = 0; i < 2 * REACH; i++)
        window[i] = window[STEP + i];
#pragma unroll
    for (int i = 0; i < STEP; i++)
        window[2 * REACH + i] = ((const float *)shared.pixels[i])[threadIdx.x];
}

/* The first `skew` columns were read only to align the quads. */
template <int REACH>
__device__ __forceinline__ void weigh_column(const float (&window)[STEP + 2 * REACH],
                                             strip<REACH> &shared, int radius, int skew)
{
    float sums[STEP];
    weigh<REACH>(sums, window, shared.weights[GI_GAUSSIAN_DOWN], radius, [](int) {});
#pragma unroll
    for (int i = 0; i < STEP; i++)
        ((float *)shared.sums[i])[(threadIdx.x - skew) % THREADS] = sums[i];
}

template <int REACH> __device__ __forceinline__ void weigh_run(strip<REACH> &shared, int radius)
{
    constexpr int run = strip<REACH>::run;
    int row = threadIdx.x % STEP, first = threadIdx.x / STEP * (run / 4);
    if (4 * first >= shared.columns)
        return;
    float sums[run], values[run + 2 * REACH];
    weigh<REACH>(sums, values, shared.weights[GI_GAUSSIAN_ACROSS], radius,
                 [&](int i) { spread(shared.sums[row][first + i / 4], values + i); });
#pragma unroll
    for (int i = 0; i < run; i += 4)
        shared.results[row][first + i / 4] =
            make_float4(sums[i], sums[i + 1], sums[i + 2], sums[i + 3]);
}

template <int REACH>
__device__ void copy_weights(float (&weights)[REACH + 4], const gi_gaussian_line &line)
{
    if (threadIdx.x <= line.radius)
        weights[threadIdx.x ? threadIdx.x - 1 : REACH] = line.weights[threadIdx.x];
}

template <int REACH, class Reads>
__global__ void __launch_bounds__(THREADS, REACH > 8 ? 2 : 3)
    gaussian_strip(const __grid_constant__ gi_gaussian_job job, int columns, int skew)
{
    __shared__ strip<REACH> shared;
    const gi_plane &out = job.out;
    int x = blockIdx.x * columns, first = out.rows.first + blockIdx.y * BLOCK_ROWS;
    int end = min(first + BLOCK_ROWS, out.rows.first + out.rows.count);
    int left = x - job.across.lead + job.across.radius - REACH - skew;
    int top = first - job.down.lead;
    copy_weights<REACH>(shared.weights[GI_GAUSSIAN_ACROSS], job.across);
    copy_weights<REACH>(shared.weights[GI_GAUSSIAN_DOWN], job.down);

    /* The rows that the step at y adds to the windows, less any above the first window. */
    auto read = [&](int y) {
        int from = y - job.down.lead + job.down.radius + REACH;
        int skipped = max(top - from, 0);
        if (skipped < STEP)
            gi_read_tile<Reads, QUADS, THREADS, STEP * QUADS / THREADS>(
                job.source, left, from + skipped, (STEP - skipped) * QUADS,
                [&](unsigned index, int ahead, float4 quad) {
                    (shared.pixels[skipped] + index)[ahead] = quad;
                });
    };
    auto write = [&](int y) {
        int quad = threadIdx.x % QUADS;
        if (4 * quad < min(columns, out.width - x))
#pragma unroll
            for (int i = 0; i < STEP; i += THREADS / QUADS) {
                int row = i + threadIdx.x / QUADS;
                if (y + row < end)
                    ((float4 *)gi_plane_row(&out, y + row))[x / 4 + quad] =
                        shared.results[row][quad];
            }
    };

    float window[STEP + 2 * REACH] = {};
    for (int y = first - 2 * REACH;; y += STEP) {
        if (y < end)
            read(y);
        if (y > first)
            weigh_run(shared, job.across.radius);
        __syncthreads();
        if (y > first)
            write(y - STEP);
        if (y >= end)
            return;
        advance(window, shared);
        if (y >= first)
            weigh_column(window, shared, job.down.radius, skew);
        __syncthreads();
    }
}

template <int REACH> static void run_in_strips(const gi_call *call, const gi_gaussian_job &job)
{
    int skew = (job.across.radius - job.across.lead) & 3;
    /* Whole 32-byte sectors, so that no two blocks write parts of one. */
    int columns = (strip<REACH>::columns - skew) & ~7;
    dim3 grid(GI_DIV_UP(job.out.width, columns), GI_DIV_UP(job.out.rows.count, BLOCK_ROWS));
    auto kernel = gi_reads_textures(call) ? gaussian_strip<REACH, gi_texture_reads>
                                          : gaussian_strip<REACH, gi_global_reads>;
    kernel<<<grid, THREADS, 0, (cudaStream_t)call->stream>>>(job, columns, skew);
}

static gi_gaussian_line line_of(const gi_call *call, gi_gaussian_axis axis, int size)
{
    return { (const float *)gi_plane_row(&call->in[1], axis), size / 2,
             gi_window_lead((const gi_window *)call->args, size) };
}

void gi_gaussian_cuda(const gi_call *call)
{
    const gi_window *window = (const gi_window *)call->args;
    gi_gaussian_job job = { { gi_window_source(call, window) },
                            call->temp,
                            call->out,
                            line_of(call, GI_GAUSSIAN_ACROSS, window->size.width),
                            line_of(call, GI_GAUSSIAN_DOWN, window->size.height),
                            *window };
    int radius = GI_MAX(job.across.radius, job.down.radius);
    if (!gi_gaussian_fits_strip(window))
        gi_gaussian_in_passes(call, job);
    else if (radius <= 8)
        run_in_strips<8>(call, job);
    else if (radius <= 16)
        run_in_strips<16>(call, job);
    else
        run_in_strips<GI_GAUSSIAN_STRIP_MAX_SIZE / 2>(call, job);
}

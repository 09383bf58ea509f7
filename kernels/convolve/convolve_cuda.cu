/* Convolution and the gradient on a GPU. Squares of 3 and 5 work in registers. For any other size
 * a block reads a tile into shared memory, for as many rows of the weights at a time as fit. */
#include "kernels/convolve/convolve.h"
#include "kernels/convolve/sobel.h"
#include "kernels/window/square.cuh"

template <int SIZE> struct square_convolution {
    static constexpr int size = SIZE;
    gi_plane weights;

    template <int LEAD, int LINES, class Put>
    __device__ void run(const float (&pixels)[LINES][4], Put put) const
    {
        float lines[LINES][SIZE + 3], totals[GI_SQUARE_ROWS][4] = {};
#pragma unroll
        for (int y = 0; y < LINES; y++)
            gi_share_columns<LEAD>(lines[y], pixels[y]);
#pragma unroll
        for (int half = 0; half < GI_SQUARE_ROWS; half += GI_SQUARE_ROWS / 2) {
#pragma unroll
            for (int y = 0; y < SIZE; y++)
                add_row(totals + half, lines + half + y, SIZE - 1 - y);
#pragma unroll
            for (int row = half; row < half + GI_SQUARE_ROWS / 2; row++)
                put(row, totals[row]);
        }
    }

    /* For half of a thread's rows, as the sums of all would not fit in the registers. */
    __device__ void add_row(float (*totals)[4], const float (*lines)[SIZE + 3], int y) const
    {
        constexpr int count = GI_SQUARE_ROWS / 2 * 4;
        float sums[count] = {};
#pragma unroll
        for (int x = 0; x < SIZE; x++) {
            float weight = __ldg((const float *)gi_plane_row(&weights, y) + (SIZE - 1 - x));
            if (weight == 0)
                continue;
#pragma unroll
            for (int i = 0; i < count; i++)
                sums[i] += weight * lines[i / 4][i % 4 + x];
        }
#pragma unroll
        for (int i = 0; i < count; i++)
            totals[i / 4][i % 4] += sums[i];
    }
};

struct gradient {
    static constexpr int size = 3;

    template <int LEAD, int LINES, class Put>
    __device__ void run(const float (&pixels)[LINES][4], Put put) const
    {
        float lines[LINES][size + 3];
#pragma unroll
        for (int y = 0; y < LINES; y++) {
            gi_share_columns<LEAD>(lines[y], pixels[y]);
            if (y < 2)
                continue;
            float results[4];
#pragma unroll
            for (int x = 0; x < 4; x++)
                results[x] = gi_sobel(lines[y - 2] + x, lines[y - 1] + x, lines[y] + x);
            put(y - 2, results);
        }
    }
};

enum {
    ROWS = 4, /* of results, for each thread */
    LANES = 32,
    MOST_WARPS = 8,
    TILE_QUADS = (48 << 10) / sizeof(float4), /* what any block may have */
    BATCH = 4,                                /* reads in flight in each thread */
};

struct convolve_job {
    gi_source source;
    gi_plane weights, out;
    gi_size size, lead;
    int skew;        /* columns of the tile before its first window, which align its reads */
    int across;      /* quads in a row of the tile */
    int weight_rows; /* that one tile serves */
};

template <class Reads>
static __device__ void read_tile(const convolve_job &job, float4 *tile, int left, int top,
                                 int lines)
{
    unsigned count = lines * job.across, across = job.across, threads = LANES * blockDim.y;
    int right = job.out.width + job.size.width; /* no window reaches this column */
    for (unsigned first = threadIdx.y * LANES + threadIdx.x; first < count;
         first += BATCH * threads) {
        float4 quads[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            unsigned index = first + i * threads;
            quads[i] = gi_nearest_quad<Reads>(job.source, left + 4 * (index % across),
                                              top + index / across, top + lines - 1);
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            unsigned index = first + i * threads;
            int x = left + 4 * (index % across), y = top + index / across;
            if (index < count)
                tile[index] = job.source.holds(x, y, 4, 1) || x >= right
                                  ? quads[i]
                                  : gi_border_quad<Reads>(job.source, x, y);
        }
    }
}

/* Adds row y of each of the thread's windows. The first of them starts in the quad at `corner`. */
static __device__ void add_row(const convolve_job &job, const float4 *corner, int y,
                               float (&totals)[ROWS][4])
{
    int width = job.size.width;
    const float *weights = (const float *)gi_plane_row(&job.weights, job.size.height - 1 - y);
    float pixels[ROWS][8], sums[ROWS][4] = {};
    auto read = [&](int quad) {
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            float4 next = corner[i * job.across + quad];
            memcpy(pixels[i] + 4, &next, sizeof next);
        }
    };
    read(0);
#pragma unroll 2
    for (int x = 0; x < job.skew + width; x += 4) {
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            memcpy(pixels[i], pixels[i] + 4, sizeof(float4));
        read(x / 4 + 1);
        float taps[4];
#pragma unroll
        for (int tap = 0; tap < 4; tap++) {
            unsigned column = x + tap - job.skew;
            taps[tap] = column < (unsigned)width ? __ldg(weights + (width - 1 - column)) : 0;
        }
#pragma unroll
        for (int tap = 0; tap < 4; tap++) {
            if (taps[tap] == 0)
                continue;
#pragma unroll
            for (int i = 0; i < ROWS * 4; i++)
                sums[i / 4][i % 4] += taps[tap] * pixels[i / 4][i % 4 + tap];
        }
    }
#pragma unroll
    for (int i = 0; i < ROWS * 4; i++)
        totals[i / 4][i % 4] += sums[i / 4][i % 4];
}

template <class Reads>
static __global__ void __launch_bounds__(LANES *MOST_WARPS, 3)
    convolve_tiles(const __grid_constant__ convolve_job job)
{
    extern __shared__ float4 tile[];
    int quad = gi_grid_item(), row = gi_grid_row() * ROWS, tile_rows = blockDim.y * ROWS;
    int left = 4 * LANES * blockIdx.x - job.lead.width - job.skew;
    int top = job.out.rows.first + blockIdx.y * tile_rows - job.lead.height;
    bool is_needed = 4 * quad < job.out.width && row < job.out.rows.count;
    const float4 *corner = tile + threadIdx.y * ROWS * job.across + threadIdx.x;

    float totals[ROWS][4] = {};
    for (int done = 0; done < job.size.height; done += job.weight_rows) {
        int count = min(job.weight_rows, job.size.height - done);
        __syncthreads();
        read_tile<Reads>(job, tile, left, top + done, tile_rows + count - 1);
        __syncthreads();
        for (int y = 0; is_needed && y < count; y++)
            add_row(job, corner + y * job.across, done + y, totals);
    }
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        if (is_needed && row + i < job.out.rows.count)
            gi_out_row<float4>(job.out, row + i)[quad] =
                make_float4(totals[i][0], totals[i][1], totals[i][2], totals[i][3]);
}

static void launch_tiles(const gi_call *call, const gi_window *window)
{
    gi_size size = window->size;
    gi_size lead = { gi_window_lead(window, size.width), gi_window_lead(window, size.height) };
    int skew = -lead.width & 3, across = LANES + GI_DIV_UP(skew + size.width, 4);
    /* Wide windows leave room for few lines. A third of those go to the rows of the weights. */
    int lines = TILE_QUADS / across, warps = MOST_WARPS;
    while (warps > 1 && 3 * ROWS * warps > 2 * lines)
        warps /= 2;
    int weight_rows = GI_MIN(size.height, lines - ROWS * warps + 1);

    convolve_job job = { gi_window_source(call, window),
                         call->in[1],
                         call->out,
                         size,
                         lead,
                         skew,
                         across,
                         weight_rows };
    dim3 grid(GI_DIV_UP(job.out.width, 4 * LANES), GI_DIV_UP(job.out.rows.count, ROWS * warps));
    size_t bytes = (ROWS * warps + weight_rows - 1) * across * sizeof(float4);
    auto kernel = gi_reads_textures(call) ? convolve_tiles<gi_texture_reads>
                                          : convolve_tiles<gi_global_reads>;
    kernel<<<grid, dim3(LANES, warps), bytes, (cudaStream_t)call->stream>>>(job);
}

void gi_convolve_cuda(const gi_call *call)
{
    const gi_window *window = (const gi_window *)call->args;
    if (gi_is_square(window, 3))
        gi_square_launch(call, square_convolution<3>{ call->in[1] });
    else if (gi_is_square(window, 5))
        gi_square_launch(call, square_convolution<5>{ call->in[1] });
    else
        launch_tiles(call, window);
}

void gi_gradient_cuda(const gi_call *call)
{
    gi_square_launch(call, gradient{});
}

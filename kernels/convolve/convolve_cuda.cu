/* Convolution and the gradient on a GPU. Each thread makes a quad of pixels in each of a few rows,
 * and reads through the cache, so that a window of any size takes the same path. */
#include "kernels/convolve/convolve.h"

#include "kernels/convolve/sobel.h"
#include "kernels/grid.cuh"
#include "kernels/window/source.cuh"

enum { ROWS = 4, LANES = 32, WARPS = 4 };

struct convolve_job {
    gi_source source;
    gi_plane weights, out;
    gi_size size, lead;
};

/* The input of one thread: whole quads from (left, top), of which the first `skew` columns lie
 * before its first window. */
struct patch {
    int quad, row; /* in the output */
    int left, top, skew;

    __device__ explicit patch(const convolve_job &job)
        : quad(gi_grid_item()), row(gi_grid_row() * ROWS), skew(-job.lead.width & 3)
    {
        left = 4 * quad - job.lead.width - skew;
        top = job.out.rows.first + row - job.lead.height;
    }

    __device__ bool is_needed(const convolve_job &job) const
    {
        return 4 * quad < job.out.width && row < job.out.rows.count;
    }

    __device__ bool is_held(const convolve_job &job) const
    {
        int width = GI_ROUND_UP(skew + job.size.width, 4) + 4;
        return job.source.holds(left, top, width, job.size.height + ROWS - 1);
    }

    template <class Reads, bool HELD>
    __device__ void read(const gi_source &source, int x, int y, float *to) const
    {
        float4 pixels =
            HELD ? Reads(source.plane).quad_at((left + x) >> 2, top + y - source.plane.rows.first)
                 : gi_border_quad<Reads>(source, left + x, top + y);
        to[0] = pixels.x, to[1] = pixels.y, to[2] = pixels.z, to[3] = pixels.w;
    }

    __device__ void write(const gi_plane &out, const float (&results)[ROWS][4]) const
    {
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            if (row + i < out.rows.count)
                gi_out_row<float4>(out, row + i)[quad] =
                    make_float4(results[i][0], results[i][1], results[i][2], results[i][3]);
    }
};

struct convolution {
    /* Adds row y of each window. */
    template <class Reads, bool HELD>
    static __device__ void add_row(const convolve_job &job, const patch &at, int y,
                                   float (&totals)[ROWS][4])
    {
        int width = job.size.width;
        const float *weights = (const float *)gi_plane_row(&job.weights, job.size.height - 1 - y);
        float pixels[ROWS][8], sums[ROWS][4] = {};
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            at.read<Reads, HELD>(job.source, 0, y + i, pixels[i] + 4);
        for (int x = 0; x < at.skew + width; x += 4) {
#pragma unroll
            for (int i = 0; i < ROWS; i++) {
                memcpy(pixels[i], pixels[i] + 4, sizeof(float4));
                at.read<Reads, HELD>(job.source, x + 4, y + i, pixels[i] + 4);
            }
#pragma unroll
            for (int tap = 0; tap < 4; tap++) {
                unsigned column = x + tap - at.skew;
                float weight = column < (unsigned)width ? __ldg(weights + (width - 1 - column)) : 0;
                if (weight == 0)
                    continue;
#pragma unroll
                for (int i = 0; i < ROWS * 4; i++)
                    sums[i / 4][i % 4] += weight * pixels[i / 4][i % 4 + tap];
            }
        }
#pragma unroll
        for (int i = 0; i < ROWS * 4; i++)
            totals[i / 4][i % 4] += sums[i / 4][i % 4];
    }

    template <class Reads, bool HELD>
    static __device__ void run(const convolve_job &job, const patch &at, float (&results)[ROWS][4])
    {
        for (int y = 0; y < job.size.height; y++)
            add_row<Reads, HELD>(job, at, y, results);
    }
};

struct gradient {
    template <class Reads, bool HELD>
    static __device__ void run(const convolve_job &job, const patch &at, float (&results)[ROWS][4])
    {
        float pixels[ROWS + 2][6];
#pragma unroll
        for (int y = 0; y < ROWS + 2; y++) {
            float quads[12] = {};
            at.read<Reads, HELD>(job.source, 0, y, quads);
            at.read<Reads, HELD>(job.source, 4, y, quads + 4);
            if (at.skew) /* 3, except under border = valid */
                at.read<Reads, HELD>(job.source, 8, y, quads + 8);
#pragma unroll
            for (int x = 0; x < 6; x++)
                pixels[y][x] = at.skew ? quads[x + 3] : quads[x];
        }
#pragma unroll
        for (int i = 0; i < ROWS * 4; i++) {
            int y = i / 4, x = i % 4;
            results[y][x] = gi_sobel(pixels[y] + x, pixels[y + 1] + x, pixels[y + 2] + x);
        }
    }
};

template <class Filter, class Reads>
__global__ void __launch_bounds__(LANES *WARPS)
    filter_patches(const __grid_constant__ convolve_job job)
{
    patch at(job);
    if (!at.is_needed(job))
        return;
    float results[ROWS][4] = {};
    /* A divergent warp would run both paths. */
    if (__all_sync(__activemask(), at.is_held(job)))
        Filter::template run<Reads, true>(job, at, results);
    else
        Filter::template run<Reads, false>(job, at, results);
    at.write(job.out, results);
}

template <class Filter> static void launch(const gi_call *call)
{
    const gi_window *window = (const gi_window *)call->args;
    gi_size size = window->size;
    gi_size lead = { gi_window_lead(window, size.width), gi_window_lead(window, size.height) };
    convolve_job job = { gi_window_source(call, window), call->in[1], call->out, size, lead };
    dim3 grid(GI_DIV_UP(job.out.width, 4 * LANES), GI_DIV_UP(job.out.rows.count, ROWS * WARPS));
    auto kernel = gi_reads_textures(call) ? filter_patches<Filter, gi_texture_reads>
                                          : filter_patches<Filter, gi_global_reads>;
    kernel<<<grid, dim3(LANES, WARPS), 0, (cudaStream_t)call->stream>>>(job);
}

void gi_convolve_cuda(const gi_call *call)
{
    launch<convolution>(call);
}

void gi_gradient_cuda(const gi_call *call)
{
    launch<gradient>(call);
}

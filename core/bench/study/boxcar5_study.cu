/* The 5x5 mean with a clamped border, written twice: plainly, and with rows kept in registers. */
#include "core/bench/study/linear_reads.cuh"
#include "core/bench/study/study.h"
#include "kernels/grid.cuh"

namespace
{

constexpr int BLOCK_WIDTH = 32, BLOCK_HEIGHT = GI_GRID_THREADS / BLOCK_WIDTH;
constexpr int THREAD_ROWS = 8; /* a thread reads 12 rows to write 8 */

__device__ int clamp(int at, int length)
{
    return min(max(at, 0), length - 1);
}

/* Adds in the order that boxcar.h specifies: a block of one, then a block of four. */
__device__ float sum5(float a, float b, float c, float d, float e)
{
    return a + ((b + c) + (d + e));
}

/* Blocks span several rows, so that windows which overlap share an L1 cache. */
gi_grid tiles_for(const gi_call *call, int items, int rows)
{
    return { dim3(GI_DIV_UP(items, BLOCK_WIDTH), GI_DIV_UP(rows, BLOCK_HEIGHT)),
             dim3(BLOCK_WIDTH, BLOCK_HEIGHT), (cudaStream_t)call->stream };
}

/* Pixels 4 * quad - 2 to 4 * quad + 5 of a row. Borders take no branch, which would keep the
 * fetches of several rows from being under way at once. */
template <class Reads>
__device__ void read_span(const Reads &in, int quad, int row, int width, float (&span)[8])
{
    float4 left = in.quad_at(max(quad - 1, 0), row), own = in.quad_at(quad, row);
    float4 right = in.quad_at(min(quad + 1, (width - 1) / 4), row);
    span[0] = quad > 0 ? left.z : own.x, span[1] = quad > 0 ? left.w : own.x;
    span[2] = own.x, span[3] = own.y, span[4] = own.z, span[5] = own.w;
    span[6] = right.x, span[7] = right.y;
#pragma unroll
    for (int i = 3; i < 8; i++)
        span[i] = 4 * quad - 2 + i < width ? span[i] : span[i - 1];
}

template <class Reads>
__global__ void __launch_bounds__(GI_GRID_THREADS, 2) in_registers(Reads in, gi_plane out)
{
    int quad = gi_grid_item(), top = gi_grid_row() * THREAD_ROWS;
    if (4 * quad >= out.width || top >= out.height)
        return;

    float rows[THREAD_ROWS + 4][8];
#pragma unroll
    for (int r = 0; r < THREAD_ROWS + 4; r++)
        read_span(in, quad, clamp(top + r - 2, out.height), out.width, rows[r]);
#pragma unroll
    for (int r = 0; r < THREAD_ROWS; r++) {
        float columns[8], means[4];
#pragma unroll
        for (int i = 0; i < 8; i++)
            columns[i] =
                sum5(rows[r][i], rows[r + 1][i], rows[r + 2][i], rows[r + 3][i], rows[r + 4][i]);
#pragma unroll
        for (int i = 0; i < 4; i++)
            means[i] =
                sum5(columns[i], columns[i + 1], columns[i + 2], columns[i + 3], columns[i + 4]) /
                25.0f;
        if (top + r < out.height)
            gi_out_row<float4>(out, top + r)[quad] =
                make_float4(means[0], means[1], means[2], means[3]);
    }
}

template <class Reads> void launch_in_registers(const gi_call *call)
{
    gi_grid grid =
        tiles_for(call, GI_DIV_UP(call->out.width, 4), GI_DIV_UP(call->out.height, THREAD_ROWS));
    in_registers GI_LAUNCH(grid)(Reads(call->in[0]), call->out);
}

/* A texture of float texels clamps for free. */
template <bool Texture> __device__ float plain_pixel(const gi_plane &in, int x, int y)
{
    if (Texture)
        return tex2D<float>(in.texture, x + 0.5f, y + 0.5f);
    return ((const float *)gi_plane_row(&in, clamp(y, in.height)))[clamp(x, in.width)];
}

/* CUDA sets a cache preference per kernel, so PreferL1 instantiates a second kernel. */
template <bool Texture, bool PreferL1> __global__ void plain(gi_plane in, gi_plane out)
{
    int x = gi_grid_item(), y = gi_grid_row();
    if (x >= out.width || y >= out.height)
        return;

    float columns[5];
#pragma unroll
    for (int i = 0; i < 5; i++) {
        float pixels[5];
#pragma unroll
        for (int j = 0; j < 5; j++)
            pixels[j] = plain_pixel<Texture>(in, x + i - 2, y + j - 2);
        columns[i] = sum5(pixels[0], pixels[1], pixels[2], pixels[3], pixels[4]);
    }
    gi_out_row<float>(out, y)[x] =
        sum5(columns[0], columns[1], columns[2], columns[3], columns[4]) / 25.0f;
}

template <bool Texture, bool PreferL1> void launch_plain(const gi_call *call)
{
    gi_grid grid = tiles_for(call, call->out.width, call->out.height);
    plain<Texture, PreferL1> GI_LAUNCH(grid)(call->in[0], call->out);
}

template <bool Texture> int prefer_l1()
{
    return cudaFuncSetCacheConfig(plain<Texture, true>, cudaFuncCachePreferL1);
}

} // namespace

const gi_study gi_boxcar5_studies[] = {
    { "float4, pitch-linear texture", launch_in_registers<gi_texture_reads>, GI_STUDY_PITCHED,
      NULL },
    { "float4, 1D linear texture", launch_in_registers<gi_linear_reads>, GI_STUDY_LINEAR, NULL },
    { "float4, cudaArray texture", launch_in_registers<gi_texture_reads>, GI_STUDY_ARRAY, NULL },
    { "float4, global", launch_in_registers<gi_global_reads>, GI_STUDY_GLOBAL, NULL },
    { "25 reads, texture", launch_plain<true, false>, GI_STUDY_PIXELS, NULL },
    { "25 reads, texture, prefer L1", launch_plain<true, true>, GI_STUDY_PIXELS, prefer_l1<true> },
    { "25 reads, global", launch_plain<false, false>, GI_STUDY_GLOBAL, NULL },
    { "25 reads, global, prefer L1", launch_plain<false, true>, GI_STUDY_GLOBAL, prefer_l1<false> },
    {},
};

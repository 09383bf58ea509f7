/* A block makes a square tile. The 32 threads that run together cover 8 x 4 results, so their taps
 * lie in few cache lines at any angle. Taps are read from global memory even if the plane has a
 * texture, whose texels are four pixels wide: most of each fetch would be wasted. */
#include "kernels/grid.cuh"
#include "kernels/warp/interpolate.h"

enum { TILE = 32, PATCH_WIDTH = 8, PATCH_HEIGHT = 4, THREADS = TILE * PATCH_HEIGHT };

template <int filter>
static __device__ __noinline__ float sample_at_border(gi_warp warp, gi_plane in,
                                                      gi_warp_position at)
{
    return gi_warp_sample(filter, &warp, &in, at);
}

template <int filter>
static __device__ float sample(const gi_warp &warp, const gi_plane &in, gi_warp_position at)
{
    const int taps = gi_warp_taps(filter);
    int left = gi_warp_whole(at.x) - gi_warp_lead(filter);
    int top = gi_warp_whole(at.y) - gi_warp_lead(filter);
    if (left < 0 || left > in.width - taps || top < 0 || top > in.height - taps)
        return sample_at_border<filter>(warp, in, at);

    gi_warp_weights across = gi_warp_weights_at(filter, (float)gi_warp_fraction(at.x));
    gi_warp_weights down = gi_warp_weights_at(filter, (float)gi_warp_fraction(at.y));
    const char *row = (const char *)((const float *)gi_plane_row(&in, top) + left);
    float pixels[GI_WARP_MAX_TAPS], rows[GI_WARP_MAX_TAPS];
#pragma unroll
    for (int j = 0; j < taps; j++, row += in.pitch) {
#pragma unroll
        for (int i = 0; i < taps; i++)
            pixels[i] = __ldg((const float *)row + i);
        rows[j] = gi_warp_blend(filter, &across, pixels);
    }
    return gi_warp_blend(filter, &down, rows);
}

template <int filter>
static __global__ void warp_tiles(gi_warp warp, gi_plane in, gi_plane out, int tiles_across)
{
    /* The terms need float64, which is slow on most GPUs, so the block shares them. */
    __shared__ gi_warp_position column_terms[TILE], row_terms[TILE];
    int left = blockIdx.x % tiles_across * TILE, top = blockIdx.x / tiles_across * TILE;
    int thread = threadIdx.x;
    if (thread < TILE)
        column_terms[thread] = gi_warp_column_term(&warp, left + thread);
    else if (thread < 2 * TILE)
        row_terms[thread - TILE] = gi_warp_row_term(&warp, out.rows.first + top + thread - TILE);
    __syncthreads();

    int x = thread / warpSize * PATCH_WIDTH + thread % PATCH_WIDTH;
    if (left + x >= out.width)
        return;
    gi_warp_position column = column_terms[x];
    int rows = min((int)TILE, out.rows.count - top);
#pragma unroll 2
    for (int y = thread % warpSize / PATCH_WIDTH; y < rows; y += PATCH_HEIGHT) {
        gi_warp_position at = { column.x + row_terms[y].x, column.y + row_terms[y].y };
        gi_out_row<float>(out, top + y)[left + x] = sample<filter>(warp, in, at);
    }
}

void gi_warp_cuda(const gi_call *call)
{
    const gi_plane &in = call->in[0], &out = call->out;
    gi_warp warp = gi_warp_of((const gi_warp_args *)call->args, { in.width, in.height });
    auto kernel = warp.filter == GI_FILTER_NEAREST  ? warp_tiles<GI_FILTER_NEAREST>
                  : warp.filter == GI_FILTER_LINEAR ? warp_tiles<GI_FILTER_LINEAR>
                  : warp.filter == GI_FILTER_CUBIC  ? warp_tiles<GI_FILTER_CUBIC>
                                                    : warp_tiles<GI_FILTER_LANCZOS>;
    int across = GI_DIV_UP(out.width, TILE), down = GI_DIV_UP(out.rows.count, TILE);
    kernel<<<across * down, THREADS, 0, (cudaStream_t)call->stream>>>(warp, in, out, across);
}

#include "kernels/geometry/bin.h"
#include "kernels/grid.cuh"
#include "kernels/reads.cuh"

enum { PAIR_ROWS = 2 }; /* of output for each thread, so that four fetches are under way */

static __device__ double block_of_four(float top_left, float top_right, float left, float right)
{
    return ((double)top_left + left) + ((double)top_right + right);
}

/* Blocks of 2x2: a texel of two rows gives two pixels. Dividing by 4 or 1 is exactly a product. */
template <class Reads>
__global__ void __launch_bounds__(GI_GRID_THREADS)
    bin_pairs(Reads reads, int first_row, double inverse, gi_plane out)
{
    int quad = gi_grid_item(), top = gi_grid_row() * PAIR_ROWS;
    if (2 * quad >= out.width || top >= out.rows.count)
        return;
    float4 upper[PAIR_ROWS], lower[PAIR_ROWS];
#pragma unroll
    for (int i = 0; i < PAIR_ROWS; i++) {
        int row = first_row + 2 * min(top + i, out.rows.count - 1);
        upper[i] = reads.quad_at(quad, row);
        lower[i] = reads.quad_at(quad, row + 1);
    }
#pragma unroll
    for (int i = 0; i < PAIR_ROWS; i++) {
        float4 a = upper[i], b = lower[i];
        if (top + i < out.rows.count)
            gi_out_row<float2>(out, top + i)[quad] =
                make_float2((float)(block_of_four(a.x, a.y, b.x, b.y) * inverse),
                            (float)(block_of_four(a.z, a.w, b.z, b.w) * inverse));
    }
}

/* A thread sums the four columns of each texel that its block touches, and takes its own. */
template <bool OmitsNan, class Reads>
__global__ void __launch_bounds__(GI_GRID_THREADS)
    bin_blocks(Reads reads, int first_row, gi_size block, int method, gi_plane out)
{
    int x = gi_grid_item(), y = gi_grid_row();
    if (x >= out.width || y >= out.rows.count)
        return;
    int left = x * block.width, end = left + block.width, top = first_row + y * block.height;
    double sum = -0.0;
    int used = block.width * block.height;
    for (int quad = left / 4; 4 * quad < end; quad++) {
        double columns[4] = { -0.0, -0.0, -0.0, -0.0 };
        int omitted[4] = {};
#pragma unroll 4
        for (int row = top; row < top + block.height; row++) {
            float4 pixels = reads.quad_at(quad, row);
            const float values[4] = { pixels.x, pixels.y, pixels.z, pixels.w };
#pragma unroll
            for (int i = 0; i < 4; i++) {
                bool omits = OmitsNan && values[i] != values[i];
                columns[i] += omits ? -0.0f : values[i];
                omitted[i] += omits;
            }
        }
#pragma unroll
        for (int i = 0; i < 4; i++) {
            if (4 * quad + i >= left && 4 * quad + i < end) {
                sum += columns[i];
                used -= omitted[i];
            }
        }
    }
    gi_out_row<float>(out, y)[x] = gi_bin_result(method, sum, used);
}

template <class Reads> static void launch(const gi_call *call, Reads reads)
{
    const gi_bin_args *args = (const gi_bin_args *)call->args;
    const gi_plane &out = call->out;
    int first_row = out.rows.first * args->size.height - call->in[0].rows.first;
    bool omits_nan = args->nan == GI_NAN_OMIT;
    if (args->size.width == 2 && args->size.height == 2 && !omits_nan) {
        gi_grid grid =
            gi_grid_for(call, GI_DIV_UP(out.width, 2), GI_DIV_UP(out.rows.count, PAIR_ROWS));
        bin_pairs GI_LAUNCH(grid)(reads, first_row, 1.0 / gi_bin_divisor(args), out);
    } else {
        gi_grid grid = gi_grid_for(call, out.width, out.rows.count);
        auto kernel = omits_nan ? bin_blocks<true, Reads> : bin_blocks<false, Reads>;
        kernel GI_LAUNCH(grid)(reads, first_row, args->size, args->method, out);
    }
}

void gi_bin_cuda(const gi_call *call)
{
    if (gi_reads_textures(call))
        launch(call, gi_texture_reads(call->in[0]));
    else
        launch(call, gi_global_reads(call->in[0]));
}

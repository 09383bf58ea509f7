#include "kernels/geometry/move.h"
#include "kernels/grid.cuh"
#include "kernels/reads.cuh"

enum {
    COPY_ROWS = 4, /* fetches under way in each thread */
    TILE_QUADS = 16,
    TILE = 4 * TILE_QUADS,
};

/* Where a copy's first texel starts among the held pixels, and which way the others lie. */
struct copy_source {
    int column, row;
    int column_step, row_step;
    int last_quad;
};

static __device__ float4 straddle(float4 a, float4 b, int skipped)
{
    return skipped == 1   ? make_float4(a.y, a.z, a.w, b.x)
           : skipped == 2 ? make_float4(a.z, a.w, b.x, b.y)
                          : make_float4(a.w, b.x, b.y, b.z);
}

/* The part of a texel past the end of the row is padding, so it may come from any texel. */
template <bool aligned, class Reads>
__global__ void __launch_bounds__(GI_GRID_THREADS)
    copy_quads(Reads reads, copy_source source, gi_plane out)
{
    int quad = gi_grid_item(), top = gi_grid_row() * COPY_ROWS;
    if (4 * quad >= out.width || top >= out.rows.count)
        return;
    int column = source.column + source.column_step * quad;
    float4 values[COPY_ROWS];
#pragma unroll
    for (int i = 0; i < COPY_ROWS; i++) {
        int row = source.row + source.row_step * min(top + i, out.rows.count - 1);
        values[i] = reads.quad_at(max(column >> 2, 0), row);
        if (!aligned)
            values[i] =
                straddle(values[i], reads.quad_at(min((column >> 2) + 1, source.last_quad), row),
                         column & 3);
    }
#pragma unroll
    for (int i = 0; i < COPY_ROWS; i++) {
        float4 v = values[i];
        if (top + i < out.rows.count)
            gi_out_row<float4>(out, top + i)[quad] =
                source.column_step < 0 ? make_float4(v.w, v.z, v.y, v.x) : v;
    }
}

template <class Reads> static void launch_copy(const gi_call *call, Reads reads)
{
    const gi_move_args *args = (const gi_move_args *)call->args;
    const gi_plane &in = call->in[0], &out = call->out;
    copy_source source = { gi_copied_column(call) + (args->mirror_x ? out.width - 4 : 0),
                           gi_copied_row(call, out.rows.first) - in.rows.first,
                           args->mirror_x ? -4 : 4, args->mirror_y ? -1 : 1, (in.width - 1) / 4 };
    gi_grid grid = gi_grid_for(call, GI_DIV_UP(out.width, 4), GI_DIV_UP(out.rows.count, COPY_ROWS));
    if (source.column % 4 == 0)
        copy_quads<true> GI_LAUNCH(grid)(reads, source, out);
    else
        copy_quads<false> GI_LAUNCH(grid)(reads, source, out);
}

void gi_move_cuda(const gi_call *call)
{
    if (gi_reads_textures(call))
        launch_copy(call, gi_texture_reads(call->in[0]));
    else
        launch_copy(call, gi_global_reads(call->in[0]));
}

/* Each thread turns 4x4 pixels in its registers, and the block swaps those through shared memory,
 * so that both reads and writes run along rows. The XOR spreads a column over the banks.
 * `columns` counts among those held. */
template <class Reads>
__global__ void __launch_bounds__(TILE_QUADS *TILE_QUADS)
    transpose_tiles(Reads reads, gi_span columns, bool mirror_x, bool mirror_y, gi_plane out)
{
    __shared__ float4 tile[TILE][TILE_QUADS];
    int across = threadIdx.x, down = threadIdx.y;
    int first_quad = columns.first / 4 + blockIdx.y * TILE_QUADS, left = blockIdx.x * TILE;
    int quad = min(first_quad + across, (columns.first + columns.count - 1) / 4);
    float4 v[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        v[i] = reads.quad_at(
            quad, gi_mirrored(mirror_y, min(left + 4 * down + i, out.width - 1), out.width));
    tile[4 * across][down ^ across] = make_float4(v[0].x, v[1].x, v[2].x, v[3].x);
    tile[4 * across + 1][down ^ across] = make_float4(v[0].y, v[1].y, v[2].y, v[3].y);
    tile[4 * across + 2][down ^ across] = make_float4(v[0].z, v[1].z, v[2].z, v[3].z);
    tile[4 * across + 3][down ^ across] = make_float4(v[0].w, v[1].w, v[2].w, v[3].w);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 4; i++) {
        int column = 4 * (first_quad + down) + i - columns.first;
        if (column >= 0 && column < columns.count && left + 4 * across < out.width)
            gi_out_row<float4>(out,
                               gi_mirrored(mirror_x, column, columns.count))[left / 4 + across] =
                tile[4 * down + i][across ^ down];
    }
}

template <class Reads> static void launch_transpose(const gi_call *call, Reads reads)
{
    const gi_move_args *args = (const gi_move_args *)call->args;
    gi_span columns = gi_mirrored_span(args->mirror_x, call->out.rows, call->out.height);
    columns.first -= call->first_column;
    gi_grid grid = { dim3(GI_DIV_UP(call->out.width, TILE),
                          GI_DIV_UP(columns.first % 4 + columns.count, TILE)),
                     dim3(TILE_QUADS, TILE_QUADS), (cudaStream_t)call->stream };
    transpose_tiles GI_LAUNCH(grid)(reads, columns, args->mirror_x, args->mirror_y, call->out);
}

void gi_transpose_cuda(const gi_call *call)
{
    if (gi_reads_textures(call))
        launch_transpose(call, gi_texture_reads(call->in[0]));
    else
        launch_transpose(call, gi_global_reads(call->in[0]));
}

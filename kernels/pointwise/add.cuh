/* The add kernel, over any way of reading. */
#ifndef GI_KERNELS_POINTWISE_ADD_CUH
#define GI_KERNELS_POINTWISE_ADD_CUH

#include "kernels/grid.cuh"

/* A texture fetch takes long to return, so each thread has several under way. */
enum { GI_ADD_ROWS = 2 };

template <class Reads>
__global__ void __launch_bounds__(GI_GRID_THREADS)
    gi_add_quads(Reads a, int a_offset, Reads b, int b_offset, gi_plane out)
{
    int quad = gi_grid_item(), top = gi_grid_row() * GI_ADD_ROWS;
    if (4 * quad >= out.width || top >= out.rows.count)
        return;
    float4 p[GI_ADD_ROWS], q[GI_ADD_ROWS];
#pragma unroll
    for (int i = 0; i < GI_ADD_ROWS; i++) {
        int row = min(top + i, out.rows.count - 1);
        p[i] = a.quad_at(quad, row + a_offset);
        q[i] = b.quad_at(quad, row + b_offset);
    }
#pragma unroll
    for (int i = 0; i < GI_ADD_ROWS; i++)
        if (top + i < out.rows.count)
            gi_out_row<float4>(out, top + i)[quad] =
                make_float4(p[i].x + q[i].x, p[i].y + q[i].y, p[i].z + q[i].z, p[i].w + q[i].w);
}

template <class Reads> void gi_add_launch(const gi_call *call, Reads a, Reads b)
{
    gi_grid grid = gi_grid_for(call, GI_DIV_UP(call->out.width, 4),
                               GI_DIV_UP(call->out.rows.count, GI_ADD_ROWS));
    gi_add_quads GI_LAUNCH(grid)(a, gi_row_offset(call, 0), b, gi_row_offset(call, 1), call->out);
}

#endif

#include "kernels/deconvolve/deconvolve.h"
#include "kernels/grid.cuh"

/* A grid has at most 65,535 blocks down, so a thread takes every so many rows. */
enum { MAX_GRID_ROWS = 1024 };

static __global__ void take_measured(bool only_holes, gi_plane in, gi_plane out)
{
    int x = gi_grid_item();
    for (int row = gi_grid_row(); x < out.width && row < out.rows.count;
         row += gridDim.y * blockDim.y) {
        float *result = gi_out_row<float>(out, row) + x;
        float sample = ((const float *)gi_plane_row(&in, out.rows.first + row))[x];
        *result = gi_measured_sample(only_holes, sample, only_holes ? *result : 0);
    }
}

void gi_measured_cuda(const gi_call *call)
{
    gi_grid grid =
        gi_grid_for(call, call->out.width, GI_MIN(call->out.rows.count, (int)MAX_GRID_ROWS));
    take_measured GI_LAUNCH(grid)(((const gi_measured_args *)call->args)->only_holes, call->in[0],
                                  call->out);
}

/* A thread makes one pixel by the scalar rule. */
#include "kernels/grid.cuh"
#include "kernels/register/clean.h"

static __global__ void despike(bool spares_stars, gi_plane in, gi_plane out)
{
    int x = gi_grid_item(), row = gi_grid_row();
    if (x < out.width && row < out.rows.count)
        gi_out_row<float>(out, row)[x] = gi_despike_at(&in, spares_stars, x, out.rows.first + row);
}

void gi_despike_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_for(call, call->out.width, call->out.rows.count);
    despike GI_LAUNCH(grid)(((const gi_despike_args *)call->args)->spares_stars, call->in[0],
                            call->out);
}

static __global__ void detail(gi_plane in, gi_plane background, gi_plane out)
{
    int x = gi_grid_item(), row = gi_grid_row();
    if (x < out.width && row < out.rows.count)
        gi_out_row<float>(out, row)[x] = gi_detail_at(&in, &background, x, out.rows.first + row);
}

void gi_detail_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_for(call, call->out.width, call->out.rows.count);
    detail GI_LAUNCH(grid)(call->in[0], call->in[1], call->out);
}

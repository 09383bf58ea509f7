/* A thread makes one pixel, or one frequency's sums, by the scalar rule. */
#include "kernels/grid.cuh"
#include "kernels/register/tiles.h"

static __global__ void cut_tiles(gi_tiles_args args, gi_plane in, gi_plane out)
{
    int x = gi_grid_item(), row = gi_grid_row();
    if (x < out.width && row < out.rows.count)
        gi_out_row<float>(out, row)[x] = gi_tiles_at(&args, &in, x, out.rows.first + row);
}

void gi_tiles_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_for(call, call->out.width, call->out.rows.count);
    cut_tiles GI_LAUNCH(grid)(*(const gi_tiles_args *)call->args, call->in[0], call->out);
}

static __global__ void sum_cross_spectra(gi_call call, bool continues)
{
    int x = 2 * gi_grid_item(), row = gi_grid_row();
    if (x < call.out.width && row < call.out.rows.count)
        gi_cross_spectrum_at(&call, continues, x, call.out.rows.first + row);
}

void gi_cross_spectrum_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_for(call, call->out.width / 2, call->out.rows.count);
    sum_cross_spectra GI_LAUNCH(grid)(*call,
                                      ((const gi_cross_spectrum_args *)call->args)->continues);
}

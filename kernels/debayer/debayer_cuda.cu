/* A thread makes one pixel by the scalar rule. */
#include "kernels/debayer/debayer.h"
#include "kernels/grid.cuh"

static __global__ void debayer(const __grid_constant__ gi_debayer_args args, int channel,
                               gi_plane in, gi_plane out)
{
    int x = gi_grid_item(), row = gi_grid_row();
    if (x < out.width && row < out.rows.count)
        gi_out_row<float>(out, row)[x] =
            gi_debayer_pixel(&args, channel, &in, x, out.rows.first + row);
}

void gi_debayer_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_for(call, call->out.width, call->out.rows.count);
    debayer GI_LAUNCH(grid)(*(const gi_debayer_args *)call->args, call->channel, call->in[0],
                            call->out);
}

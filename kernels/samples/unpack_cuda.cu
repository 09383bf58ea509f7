#include "kernels/grid.cuh"
#include "kernels/samples/unpack.h"

static __global__ void unpack_pixels(gi_unpack_args args, gi_plane in, int channel, gi_plane out,
                                     unsigned long long *rounded)
{
    int x = gi_grid_item(), row = gi_grid_row();
    if (x >= out.width || row >= out.rows.count)
        return;
    const void *samples = gi_plane_row(&in, out.rows.first + row);
    gi_unpack_pixel(&args, samples, channel, x, gi_out_row<char>(out, row));
    if (rounded && gi_unpack_rounds(&args, samples, channel, x))
        atomicOr(rounded, 1ull);
}

static __global__ void unpack_scaled_pixels(gi_unpack_args args, gi_scale scale, gi_plane in,
                                            int channel, gi_plane out, unsigned long long *rounded)
{
    int x = gi_grid_item(), row = gi_grid_row();
    if (x >= out.width || row >= out.rows.count)
        return;
    const void *samples = gi_plane_row(&in, out.rows.first + row);
    if (gi_unpack_scaled_pixel(&args, scale, samples, channel, x, gi_out_row<char>(out, row)) &&
        rounded)
        atomicOr(rounded, 1ull);
}

void gi_unpack_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_for(call, call->out.width, call->out.rows.count);
    const gi_unpack_args *args = (const gi_unpack_args *)call->args;
    unsigned long long *rounded = (unsigned long long *)call->counts;
    if (args->scales)
        unpack_scaled_pixels GI_LAUNCH(grid)(*args, gi_unpack_scale(args, call->channel),
                                             call->in[0], call->channel, call->out, rounded);
    else
        unpack_pixels GI_LAUNCH(grid)(*args, call->in[0], call->channel, call->out, rounded);
}

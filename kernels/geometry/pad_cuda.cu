#include "kernels/geometry/pad.h"
#include "kernels/grid.cuh"
#include "kernels/reads.cuh"

template <class Reads>
static __global__ void pad_pixels(gi_pad_args args, gi_plane in, gi_plane out)
{
    int x = gi_grid_item(), y = gi_grid_row();
    if (x >= out.width || y >= out.rows.count)
        return;
    int column = gi_border_position(args.border, args.x + x, in.width);
    int row = gi_border_row(args.border, &in, args.y + out.rows.first + y);
    gi_out_row<float>(out, y)[x] =
        column == GI_OUTSIDE || row == GI_OUTSIDE ? args.fill : gi_pixel_at(Reads(in), column, row);
}

void gi_pad_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_for(call, call->out.width, call->out.rows.count);
    auto kernel =
        gi_reads_textures(call) ? pad_pixels<gi_texture_reads> : pad_pixels<gi_global_reads>;
    kernel GI_LAUNCH(grid)(*(const gi_pad_args *)call->args, call->in[0], call->out);
}

#include "kernels/accumulate/accumulate.h"
#include "kernels/grid.cuh"
#include "kernels/reads.cuh"

template <class Reads>
static __global__ void accumulate_quads(Reads total, int total_offset, Reads frame,
                                        int frame_offset, double weight, gi_plane out)
{
    int quad = gi_grid_item(), row = gi_grid_row();
    if (4 * quad >= out.width || row >= out.rows.count)
        return;
    float4 more = frame.quad_at(quad, row + frame_offset);
    double2 left = total.pair_at(2 * quad, row + total_offset);
    double2 right = total.pair_at(2 * quad + 1, row + total_offset);
    double2 *result = gi_out_row<double2>(out, row) + 2 * quad;
    result[0] = make_double2(left.x + weight * more.x, left.y + weight * more.y);
    result[1] = make_double2(right.x + weight * more.z, right.y + weight * more.w);
}

template <class Reads> static void launch(const gi_call *call)
{
    gi_grid grid = gi_grid_for(call, GI_DIV_UP(call->out.width, 4), call->out.rows.count);
    accumulate_quads GI_LAUNCH(grid)(Reads(call->in[0]), gi_row_offset(call, 0), Reads(call->in[1]),
                                     gi_row_offset(call, 1),
                                     ((const gi_accumulate_args *)call->args)->weight, call->out);
}

void gi_accumulate_cuda(const gi_call *call)
{
    (gi_reads_textures(call) ? launch<gi_texture_reads> : launch<gi_global_reads>)(call);
}

#include "kernels/reads.cuh"
#include "kernels/samples/tally.cuh"

template <class Reads>
static __global__ void pack_quads(gi_pack_args args, Reads in, int in_offset, int channel,
                                  gi_plane out, uint64_t *counts)
{
    int quad = gi_grid_item(), row = gi_grid_row();
    unsigned events[4] = {};
    if (4 * quad < out.width && row < out.rows.count) {
        double2 left, right;
        if (args.f64) {
            left = in.pair_at(2 * quad, row + in_offset);
            right = in.pair_at(2 * quad + 1, row + in_offset);
        } else {
            float4 pixels = in.quad_at(quad, row + in_offset);
            left = make_double2(pixels.x, pixels.y);
            right = make_double2(pixels.z, pixels.w);
        }
        const double values[4] = { left.x, left.y, right.x, right.y };
#pragma unroll
        for (int i = 0; i < 4; i++)
            if (4 * quad + i < out.width)
                events[i] = gi_pack_pixel(&args, values[i], gi_out_row<char>(out, row), channel,
                                          4 * quad + i);
    }
    gi_tally_block(events, counts);
}

template <class Reads> static void launch(const gi_call *call)
{
    gi_grid grid = gi_grid_for(call, GI_DIV_UP(call->out.width, 4), call->out.rows.count);
    pack_quads GI_LAUNCH(grid)(*(const gi_pack_args *)call->args, Reads(call->in[0]),
                               gi_row_offset(call, 0), call->channel, call->out, call->counts);
}

void gi_pack_cuda(const gi_call *call)
{
    (gi_reads_textures(call) ? launch<gi_texture_reads> : launch<gi_global_reads>)(call);
}

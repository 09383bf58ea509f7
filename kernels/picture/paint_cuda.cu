#include "kernels/picture/paint.h"
#include "kernels/picture/stretch.h"
#include "kernels/reads.cuh"
#include "kernels/samples/tally.cuh"

/* Threads look up different colours, which constant memory would serve one at a time. */
template <class Reads>
static __global__ void paint_quads(const __grid_constant__ gi_paint_args args, Reads in,
                                   int in_offset, int channel, gi_plane out, uint64_t *counts)
{
    static_assert((int)GI_GRID_THREADS == GI_COLORMAP_SIZE, "each thread copies one colour");
    __shared__ uint32_t colours[GI_COLORMAP_SIZE];
    int thread = threadIdx.y * blockDim.x + threadIdx.x;
    colours[thread] = args.colours[thread];
    __syncthreads();

    int quad = gi_grid_item(), row = gi_grid_row();
    unsigned events[4] = {};
    if (4 * quad < out.width && row < out.rows.count) {
        float4 pixels = in.quad_at(quad, row + in_offset);
        const double values[4] = { pixels.x, pixels.y, pixels.z, pixels.w };
#pragma unroll
        for (int i = 0; i < 4; i++)
            if (4 * quad + i < out.width)
                events[i] =
                    gi_paint_pixel(&args, colours,
                                   args.are_labels ? values[i]
                                                   : gi_stretched((gi_stretch)args.stretch,
                                                                  args.low, args.high, values[i]),
                                   gi_out_row<char>(out, row), channel, 4 * quad + i);
    }
    gi_tally_block(events, counts);
}

template <class Reads> static void launch(const gi_call *call)
{
    gi_grid grid = gi_grid_for(call, GI_DIV_UP(call->out.width, 4), call->out.rows.count);
    paint_quads GI_LAUNCH(grid)(*(const gi_paint_args *)call->args, Reads(call->in[0]),
                                gi_row_offset(call, 0), call->channel, call->out, call->counts);
}

void gi_paint_cuda(const gi_call *call)
{
    (gi_reads_textures(call) ? launch<gi_texture_reads> : launch<gi_global_reads>)(call);
}

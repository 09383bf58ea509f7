/* Each result is computed from its whole window. The neighbouring windows find those frames in the
 * cache, and the transfers take far longer than this. */
#include "kernels/grid.cuh"
#include "kernels/reads.cuh"
#include "kernels/stack/order.h"
#include "kernels/stack/rolling.h"
#include "kernels/stack/running.h"

struct rolling_job {
    gi_stack_args args;
    gi_plane out;
    int depth, frame_rows, in_offset, first_window, result_count;
};

template <class Reads>
static __global__ void roll_quads(const __grid_constant__ rolling_job job, Reads in)
{
    int result = blockIdx.x % job.result_count, row = gi_grid_row();
    int quad = blockIdx.x / job.result_count * blockDim.x + threadIdx.x;
    if (4 * quad >= job.out.width || row >= job.out.rows.count)
        return;
    gi_span window =
        gi_rolling_window(job.first_window, job.args.grouping.window, job.depth, result);
    double states[4][GI_SPREAD_COMPONENTS] = {};
#pragma unroll 4
    for (int frame = window.first; frame < window.first + window.count; frame++) {
        float4 samples = in.quad_at(quad, frame * job.frame_rows + row + job.in_offset);
        gi_running_take(&job.args, states[0], samples.x);
        gi_running_take(&job.args, states[1], samples.y);
        gi_running_take(&job.args, states[2], samples.z);
        gi_running_take(&job.args, states[3], samples.w);
    }
    gi_out_row<float4>(job.out, result * job.frame_rows + row)[quad] = make_float4(
        gi_running_result(&job.args, states[0]), gi_running_result(&job.args, states[1]),
        gi_running_result(&job.args, states[2]), gi_running_result(&job.args, states[3]));
}

template <class Reads> static void launch(const gi_call *call)
{
    rolling_job job = { *(const gi_stack_args *)call->args,
                        call->out,
                        call->depth,
                        call->frame_rows,
                        gi_row_offset(call, 0),
                        call->first_window,
                        call->result_count };
    gi_grid grid = gi_grid_for(call, GI_DIV_UP(call->out.width, 4), call->out.rows.count);
    grid.blocks.x *= call->result_count; /* so blocks that run together read the same pixels */
    roll_quads GI_LAUNCH(grid)(job, Reads(call->in[0]));
}

void gi_rolling_cuda(const gi_call *call)
{
    if (((const gi_stack_args *)call->args)->method != GI_STACK_MEDIAN)
        return (gi_reads_textures(call) ? launch<gi_texture_reads> : launch<gi_global_reads>)(call);
    for (int result = 0; result < call->result_count; result++) {
        gi_call part = gi_rolling_part(call, result);
        gi_order_cuda(&part);
    }
}

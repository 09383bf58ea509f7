#include "kernels/grid.cuh"
#include "kernels/reads.cuh"
#include "kernels/stack/running.h"

/* The states of two neighbouring pixels. */
template <class Reads> struct state_pair {
    double left[GI_SPREAD_COMPONENTS] = {}, right[GI_SPREAD_COMPONENTS] = {};

    __device__ state_pair(const Reads &states, int components, int width, int pair, int row)
    {
#pragma unroll
        for (int component = 0; component < GI_SPREAD_COMPONENTS; component++) {
            if (component >= components)
                break;
            double2 both = states.pair_at(gi_component_start(width, component) / 2 + pair, row);
            left[component] = both.x;
            right[component] = both.y;
        }
    }
};

template <class Reads>
static __global__ void take_frame(gi_stack_args args, Reads states, int state_offset, Reads frame,
                                  int frame_offset, gi_plane out)
{
    int pair = gi_grid_item(), row = gi_grid_row(), components = gi_running_components(args.method);
    if (2 * pair >= out.width || row >= out.rows.count)
        return;
    state_pair<Reads> state(states, components, out.width, pair, row + state_offset);
    float4 pixels = frame.quad_at(pair / 2, row + frame_offset);
    gi_running_take(&args, state.left, pair % 2 ? pixels.z : pixels.x);
    gi_running_take(&args, state.right, pair % 2 ? pixels.w : pixels.y);
#pragma unroll
    for (int component = 0; component < GI_SPREAD_COMPONENTS; component++)
        if (component < components)
            gi_out_row<double2>(out, row)[gi_component_start(out.width, component) / 2 + pair] =
                make_double2(state.left[component], state.right[component]);
}

template <class Reads>
static __global__ void finish(gi_stack_args args, Reads states, int state_offset, gi_plane out)
{
    int pair = gi_grid_item(), row = gi_grid_row();
    if (2 * pair >= out.width || row >= out.rows.count)
        return;
    state_pair<Reads> state(states, gi_running_components(args.method), out.width, pair,
                            row + state_offset);
    gi_out_row<float2>(out, row)[pair] =
        make_float2(gi_running_result(&args, state.left), gi_running_result(&args, state.right));
}

template <class Reads> static void launch(const gi_call *call)
{
    const gi_stack_args &args = *(const gi_stack_args *)call->args;
    gi_grid grid = gi_grid_for(call, GI_DIV_UP(call->out.width, 2), call->out.rows.count);
    if (call->in_count == 1)
        finish GI_LAUNCH(grid)(args, Reads(call->in[0]), gi_row_offset(call, 0), call->out);
    else
        take_frame GI_LAUNCH(grid)(args, Reads(call->in[0]), gi_row_offset(call, 0),
                                   Reads(call->in[1]), gi_row_offset(call, 1), call->out);
}

void gi_running_cuda(const gi_call *call)
{
    (gi_reads_textures(call) ? launch<gi_texture_reads> : launch<gi_global_reads>)(call);
}

void gi_running_end_cuda(const gi_call *call)
{
    gi_running_cuda(call);
}

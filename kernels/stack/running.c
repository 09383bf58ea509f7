#include "kernels/stack/running.h"

static void read_state(const struct gi_call *call, int x, int y, double *state)
{
    const double *row = gi_plane_row(&call->in[0], y);
    for (int component = 0;
         component < gi_running_components(((const struct gi_stack_args *)call->args)->method);
         component++)
        state[component] = row[gi_component_start(call->out.width, component) + x];
}

void gi_running_reference(const struct gi_call *call)
{
    const struct gi_stack_args *args = call->args;
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        const float *frame = gi_plane_row(&call->in[1], y);
        double *next = gi_plane_row(out, y), state[GI_SPREAD_COMPONENTS] = { 0 };
        for (int x = 0; x < out->width; x++) {
            read_state(call, x, y, state);
            gi_running_take(args, state, frame[x]);
            for (int component = 0; component < gi_running_components(args->method); component++)
                next[gi_component_start(out->width, component) + x] = state[component];
        }
    }
}

void gi_running_end_reference(const struct gi_call *call)
{
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        float *result = gi_plane_row(out, y);
        double state[GI_SPREAD_COMPONENTS] = { 0 };
        for (int x = 0; x < out->width; x++) {
            read_state(call, x, y, state);
            result[x] = gi_running_result(call->args, state);
        }
    }
}

static double cost(const void *args)
{
    return 0.2 * gi_running_components(((const struct gi_stack_args *)args)->method);
}

#define RUNNING(components)                                                                \
    {                                                                                      \
        .name = "running", .keeps_units = gi_stack_keeps_units, .f64_inputs = 1,           \
        .f64_output = true, .in_components = (components), .out_components = (components), \
        .cost = cost, .cpu = GI_CPU_PATHS(gi_running), .cuda = GI_CUDA_PATH(gi_running)    \
    }
#define END(components)                                                           \
    {                                                                             \
        .name = "conclude", .keeps_units = gi_stack_keeps_units, .f64_inputs = 1, \
        .in_components = (components), .cpu = GI_CPU_PATHS(gi_running_end),       \
        .cuda = GI_CUDA_PATH(gi_running_end)                                      \
    }

const struct gi_kernel gi_running_kernel = RUNNING(GI_RUNNING_COMPONENTS);
const struct gi_kernel gi_spread_kernel = RUNNING(GI_SPREAD_COMPONENTS);
const struct gi_kernel gi_running_end_kernel = END(GI_RUNNING_COMPONENTS);
const struct gi_kernel gi_spread_end_kernel = END(GI_SPREAD_COMPONENTS);

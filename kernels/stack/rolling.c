#include "kernels/stack/rolling.h"

#include "kernels/stack/order.h"
#include "kernels/stack/running.h"

struct gi_call gi_rolling_part(const struct gi_call *call, int result)
{
    const struct gi_stack_args *args = call->args;
    struct gi_span window =
        gi_rolling_window(call->first_window, args->grouping.window, call->depth, result);
    struct gi_call part = *call;
    part.depth = window.count;
    /* Renumbering the rows skips the earlier frames, and keeps the texture valid. */
    part.in[0].rows.first -= window.first * call->frame_rows;
    part.out.data = gi_plane_row(&call->out, call->out.rows.first + result * call->frame_rows);
    return part;
}

static void run_each_pixel(const struct gi_call *call)
{
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        for (int x = 0; x < out->width; x++) {
            double state[GI_SPREAD_COMPONENTS] = { 0 };
            for (int frame = 0; frame < call->depth; frame++)
                gi_running_take(call->args, state, gi_gathered_row(call, frame, y)[x]);
            ((float *)gi_plane_row(out, y))[x] = gi_running_result(call->args, state);
        }
    }
}

void gi_rolling_reference(const struct gi_call *call)
{
    bool is_median = ((const struct gi_stack_args *)call->args)->method == GI_STACK_MEDIAN;
    for (int result = 0; result < call->result_count; result++) {
        struct gi_call part = gi_rolling_part(call, result);
        (is_median ? gi_order_reference : run_each_pixel)(&part);
    }
}

static struct gi_size temp_size(const void *args, struct gi_size in, int out_rows, bool on_device)
{
    const struct gi_stack_args *stack = args;
    if (on_device && stack->method != GI_STACK_MEDIAN)
        return (struct gi_size){ 0, 0 };
    /* On the host: a vector for each frame of a window, and one more. */
    in.height = GI_MIN(in.height, stack->grouping.window) + !on_device;
    return gi_order_kernel.temp_size(args, in, out_rows, on_device);
}

/* For each gathered sample, of which there are up to two for a result. */
static double cost(const void *args)
{
    const struct gi_stack_args *stack = args;
    return 0.5 + (stack->method == GI_STACK_MEDIAN ? 0.03 * stack->grouping.window : 0);
}

const struct gi_kernel gi_rolling_kernel = {
    .name = "rolling",
    .rolls = true,
    .keeps_units = gi_stack_keeps_units,
    .temp_size = temp_size,
    .cost = cost,
    .cpu = GI_CPU_PATHS(gi_rolling),
    .cuda = GI_CUDA_PATH(gi_rolling),
};

#include "kernels/stack/order.h"

#include <stdlib.h>

static int compare_keys(const void *left, const void *right)
{
    int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    return (a > b) - (a < b);
}

static void sort_each_pixel(const struct gi_call *call, bool counts_rejected)
{
    const struct gi_stack_args *args = call->args;
    const struct gi_plane *out = &call->out;
    int32_t *keys = call->temp.data;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        for (int x = 0; x < out->width; x++) {
            for (int frame = 0; frame < call->depth; frame++)
                keys[frame] = gi_order_key(args->method, gi_gathered_row(call, frame, y)[x]);
            qsort(keys, (size_t)call->depth, sizeof *keys, compare_keys);
            ((float *)gi_plane_row(out, y))[x] =
                gi_column_result(args, (struct gi_column){ keys, 1 }, call->depth, counts_rejected);
        }
    }
}

void gi_order_reference(const struct gi_call *call)
{
    sort_each_pixel(call, false);
}

void gi_rejected_reference(const struct gi_call *call)
{
    sort_each_pixel(call, true);
}

static struct gi_size temp_size(const void *args, struct gi_size in, int out_rows, bool on_device)
{
    (void)args;
    int depth = in.height;
    if (on_device)
        return (struct gi_size){ in.width, depth > GI_ORDER_DEVICE_BLOCK ? depth * out_rows : 0 };
    return (struct gi_size){
        GI_ROUND_UP(depth, GI_ORDER_BLOCK) * (int)(GI_HOST_ALIGN / sizeof(float)), 1
    };
}

static double cost(const void *args)
{
    const struct gi_stack_args *stack = args;
    if (stack->method != GI_STACK_SIGMA_CLIP)
        return 0.7;
    return stack->uses_mad ? 3 : 1.5;
}

const struct gi_kernel gi_order_kernel = {
    .name = "order",
    .keeps_units = gi_stack_keeps_units,
    .temp_size = temp_size,
    .cost = cost,
    .cpu = GI_CPU_PATHS(gi_order),
    .cuda = GI_CUDA_PATH(gi_order),
};

const struct gi_kernel gi_rejected_kernel = {
    .name = "rejected",
    .temp_size = temp_size,
    .cost = cost,
    .cpu = GI_CPU_PATHS(gi_rejected),
    .cuda = GI_CUDA_PATH(gi_rejected),
};

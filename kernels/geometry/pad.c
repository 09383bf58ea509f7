#include "kernels/geometry/pad.h"

void gi_pad_pixels(const struct gi_call *call, int y, int from, int to)
{
    const struct gi_pad_args *args = call->args;
    const struct gi_window window = { .border = args->border, .fill = args->fill };
    float *row = gi_plane_row(&call->out, y);
    for (int x = from; x < to; x++)
        gi_window_takes(&window, &call->in[0], args->x + x, args->y + y, &row[x]);
}

void gi_pad_reference(const struct gi_call *call)
{
    for (int row = 0; row < call->out.rows.count; row++)
        gi_pad_pixels(call, call->out.rows.first + row, 0, call->out.width);
}

static const char *size(const void *args, struct gi_size in, struct gi_size *out)
{
    (void)in;
    *out = ((const struct gi_pad_args *)args)->size;
    return NULL;
}

static struct gi_affine to_input(const void *args, struct gi_size in)
{
    (void)in;
    const struct gi_pad_args *pad = args;
    return gi_affine_shift(pad->x, pad->y);
}

/* Bands of one height all ask for as many rows, so that the planner can size them from any one. */
static struct gi_rows rows(const void *args, struct gi_size in, struct gi_rows out)
{
    const struct gi_pad_args *pad = args;
    int first = pad->y + out.first;
    if (out.count >= in.height)
        return (struct gi_rows){ 0, in.height };
    if (pad->border == GI_BORDER_WRAP)
        return (struct gi_rows){ first, out.count };
    int border = pad->border == GI_BORDER_CONSTANT ? GI_BORDER_CLAMP : pad->border;
    int top = in.height - out.count;
    for (int y = first; y < first + out.count; y++)
        top = GI_MIN(top, gi_border_position(border, y, in.height));
    return (struct gi_rows){ top, out.count };
}

static enum gi_access row_access(const void *args)
{
    int border = ((const struct gi_pad_args *)args)->border;
    return border == GI_BORDER_CLAMP || border == GI_BORDER_CONSTANT ? GI_ACCESS_FORWARD
                                                                     : GI_ACCESS_CYCLIC;
}

const struct gi_kernel gi_pad_kernel = {
    .name = "pad",
    .size = size,
    .to_input = to_input,
    .keeps_units = gi_always,
    .rows = rows,
    .access = row_access,
    .cpu = GI_CPU_PATHS(gi_pad),
    .cuda = GI_CUDA_PATH(gi_pad),
};

#include "kernels/geometry/move.h"

void gi_move_reference(const struct gi_call *call)
{
    const struct gi_move_args *args = call->args;
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        const float *from = gi_plane_row(&call->in[0], gi_copied_row(call, y));
        float *to = gi_plane_row(out, y);
        for (int x = 0; x < out->width; x++)
            to[x] = from[gi_copied_column(call) + gi_mirrored(args->mirror_x, x, out->width)];
    }
}

void gi_transpose_reference(const struct gi_call *call)
{
    const struct gi_move_args *args = call->args;
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        int column = gi_mirrored(args->mirror_x, y, out->height) - call->first_column;
        float *to = gi_plane_row(out, y);
        for (int x = 0; x < out->width; x++) {
            const float *from =
                gi_plane_row(&call->in[0], gi_mirrored(args->mirror_y, x, out->width));
            to[x] = from[column];
        }
    }
}

#define COPYING .cpu = GI_CPU_PATHS(gi_move), .cuda = GI_CUDA_PATH(gi_move)

static const char *crop_size(const void *args, struct gi_size in, struct gi_size *out)
{
    (void)in;
    *out = ((const struct gi_move_args *)args)->size;
    return NULL;
}

static struct gi_affine crop_to_input(const void *args, struct gi_size in)
{
    (void)in;
    const struct gi_move_args *crop = args;
    return gi_affine_shift(crop->x, crop->y);
}

static struct gi_rows crop_rows(const void *args, struct gi_size in, struct gi_rows out)
{
    (void)in;
    return (struct gi_rows){ ((const struct gi_move_args *)args)->y + out.first, out.count };
}

static struct gi_span crop_columns(const void *args, struct gi_size in, struct gi_rows out)
{
    (void)in, (void)out;
    const struct gi_move_args *crop = args;
    return (struct gi_span){ crop->x, crop->size.width };
}

const struct gi_kernel gi_crop_kernel = {
    .name = "crop",
    .size = crop_size,
    .to_input = crop_to_input,
    .keeps_units = gi_always,
    .rows = crop_rows,
    .columns = crop_columns,
    COPYING,
};

static struct gi_affine flip_to_input(const void *args, struct gi_size in)
{
    const struct gi_move_args *flip = args;
    return (struct gi_affine){ .xx = flip->mirror_x ? -1 : 1,
                               .x0 = flip->mirror_x ? in.width : 0,
                               .yy = flip->mirror_y ? -1 : 1,
                               .y0 = flip->mirror_y ? in.height : 0 };
}

static struct gi_rows flip_rows(const void *args, struct gi_size in, struct gi_rows out)
{
    const struct gi_move_args *flip = args;
    return (struct gi_rows){ gi_mirrored_span(flip->mirror_y, out, in.height).first, out.count };
}

static enum gi_access flip_access(const void *args)
{
    return ((const struct gi_move_args *)args)->mirror_y ? GI_ACCESS_BACKWARD : GI_ACCESS_FORWARD;
}

const struct gi_kernel gi_flip_kernel = {
    .name = "flip",
    .to_input = flip_to_input,
    .keeps_units = gi_always,
    .rows = flip_rows,
    .access = flip_access,
    COPYING,
};

static const char *one_channel(const void *args, int in, struct gi_span *out)
{
    *out = (struct gi_span){ ((const struct gi_move_args *)args)->channel, 1 };
    return out->first < in ? NULL
                           : "it has no channel of that index; they count from 0, and load's "
                             "channel key picks from a hyperstack";
}

const struct gi_kernel gi_channel_kernel = {
    .name = "channel",
    .channels = one_channel,
    .keeps_units = gi_always,
    COPYING,
};

static const char *all_channels(const void *args, int in, struct gi_span *out)
{
    (void)args;
    *out = (struct gi_span){ 0, in };
    return in <= GI_MAX_CHANNELS ? NULL : "merged, it would have more than 4096 channels";
}

const struct gi_kernel gi_merge_kernel = { .name = "merge", .channels = all_channels, COPYING };

static const char *transpose_size(const void *args, struct gi_size in, struct gi_size *out)
{
    (void)args;
    *out = (struct gi_size){ in.height, in.width };
    return out->width <= GI_MAX_WIDTH ? NULL : "on its side, it would be more than 500000 wide";
}

static struct gi_affine transpose_to_input(const void *args, struct gi_size in)
{
    return gi_affine_compose(flip_to_input(args, in), (struct gi_affine){ .xy = 1, .yx = 1 });
}

static struct gi_rows transpose_rows(const void *args, struct gi_size in, struct gi_rows out)
{
    (void)args, (void)out;
    return (struct gi_rows){ 0, in.height };
}

static struct gi_span transpose_columns(const void *args, struct gi_size in, struct gi_rows out)
{
    return gi_mirrored_span(((const struct gi_move_args *)args)->mirror_x, out, in.width);
}

static enum gi_access transpose_access(const void *args)
{
    (void)args;
    return GI_ACCESS_ACROSS;
}

static double transpose_cost(const void *args)
{
    (void)args;
    return 0.5;
}

const struct gi_kernel gi_transpose_kernel = {
    .name = "transpose",
    .size = transpose_size,
    .to_input = transpose_to_input,
    .keeps_units = gi_always,
    .rows = transpose_rows,
    .columns = transpose_columns,
    .access = transpose_access,
    .cost = transpose_cost,
    .cpu = GI_CPU_PATHS(gi_transpose),
    .cuda = GI_CUDA_PATH(gi_transpose),
};

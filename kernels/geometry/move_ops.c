/* The operations that only move samples: flip, transpose, channel and merge. */
#include "kernels/geometry/move.h"
#include "kernels/op.h"

static const struct gi_move_args unmirrored = { 0 }, left_right = { .mirror_x = true },
                                 up_down = { .mirror_y = true };

enum axis { AXIS_X, AXIS_Y };

static gi_value lower_flip(const void *args, const gi_value *in, int in_count,
                           struct gi_builder *builder)
{
    const int *axis = args;
    return builder->map(builder, &gi_flip_kernel, *axis == AXIS_X ? &left_right : &up_down, in,
                        in_count);
}

static const struct gi_param flip_params[] = {
    { .name = "axis",
      .type = GI_PARAM_CHOICE,
      .choices = (const char *const[]){ "x", "y", NULL },
      .default_value = "x",
      .is_main = true,
      .help = "x swaps left and right, y top and bottom" },
    { 0 },
};

const struct gi_op gi_op_flip = {
    .name = "flip",
    .summary = "Mirrors a frame.",
    .example = "[flip]\naxis = y\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = flip_params,
    .args_size = sizeof(int),
    .lower = lower_flip,
};

static gi_value lower_transpose(const void *args, const gi_value *in, int in_count,
                                struct gi_builder *builder)
{
    (void)args;
    return builder->map(builder, &gi_transpose_kernel, &unmirrored, in, in_count);
}

const struct gi_op gi_op_transpose = {
    .name = "transpose",
    .summary = "Swaps rows and columns.",
    .example = "[transpose]\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .lower = lower_transpose,
};

static gi_value lower_channel(const void *args, const gi_value *in, int in_count,
                              struct gi_builder *builder)
{
    gi_value pages =
        builder->channel_pages(builder, in[0], ((const struct gi_move_args *)args)->channel);
    return pages != GI_NO_VALUE ? pages
                                : builder->map(builder, &gi_channel_kernel, args, in, in_count);
}

static const struct gi_param channel_params[] = {
    { .name = "index",
      .type = GI_PARAM_INT,
      .offset = offsetof(struct gi_move_args, channel),
      .max = GI_MAX_CHANNELS - 1,
      .required = true,
      .help = "which channel, from 0" },
    { 0 },
};

const struct gi_op gi_op_channel = {
    .name = "channel",
    .summary = "Picks one channel of a colour image, or its pages of a hyperstack.",
    .example = "[green]\nop = channel\nindex = 1\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = channel_params,
    .args_size = sizeof(struct gi_move_args),
    .lower = lower_channel,
};

/* More inputs than a kernel takes make a tree, so that no channel is copied often. */
static gi_value lower_merge(const void *args, const gi_value *in, int in_count,
                            struct gi_builder *builder)
{
    if (in_count == 1)
        return in[0];
    gi_value parts[GI_MAX_INPUTS];
    int part_count = 0, each = GI_DIV_UP(in_count, GI_MAX_INPUTS);
    for (int done = 0; done < in_count; done += each)
        parts[part_count++] = lower_merge(args, in + done, GI_MIN(each, in_count - done), builder);
    return builder->map(builder, &gi_merge_kernel, &unmirrored, parts, part_count);
}

const struct gi_op gi_op_merge = {
    .name = "merge",
    .summary =
        "Joins the channels of its images, in order; a number makes a channel of that value.",
    .example = "[colour]\nop = merge\nin = red, green, blue\n",
    .min_inputs = 2,
    .max_inputs = GI_MAX_CHANNELS,
    .takes_numbers = true,
    .lower = lower_merge,
};

/* The operations warp and rotate. */
#include "kernels/geometry/move.h"
#include "kernels/warp/warp.h"

/* The first few of enum gi_border. */
const char *const gi_sampling_border_names[] = { "clamp", "symmetric", "mirror",
                                                 "wrap",  "constant",  NULL };

const struct gi_refusal gi_sampling_border_refusals[] = {
    { "reflect", "it has two meanings: write symmetric (b a | a b c) or mirror (c b | a b c)" },
    { "shrink", "the pixels that move in need a value: write clamp or constant" },
    { "valid", "the pixels that move in need a value: write constant, and follow it with a crop" },
    { 0 },
};

struct gi_problem gi_sampling_check(const struct gi_sampling *sampling)
{
    if (sampling->fill.kind != GI_OPTIONAL_NUMBER)
        return (struct gi_problem){ "fill", "fill must be a number or nan" };
    return gi_window_check(
        &(struct gi_window){ .border = sampling->border, .has_fill = sampling->has_fill });
}

struct warp_keys {
    struct gi_sampling sampling;
    struct gi_matrix matrix;
    struct gi_size size;
};

static struct gi_problem check_warp(const void *args)
{
    const struct warp_keys *keys = args;
    const double *values = keys->matrix.values;
    if (!values || keys->matrix.size.width != 3 || keys->matrix.size.height != 2)
        return (struct gi_problem){ "matrix", "matrix must be two rows of three numbers, as in "
                                              "1 0 5 / 0 1 -2" };
    if (values[0] * values[4] == values[1] * values[3])
        return (struct gi_problem){ "matrix", "the matrix is singular: it would take the whole "
                                              "result from one line of the frame" };
    return gi_sampling_check(&keys->sampling);
}

static gi_value lower_warp(const void *args, const gi_value *in, int in_count,
                           struct gi_builder *builder)
{
    const struct warp_keys *keys = args;
    const double *values = keys->matrix.values;
    struct gi_warp_args *warp = builder->own(builder, sizeof *warp);
    *warp = (struct gi_warp_args){
        .sampling = keys->sampling,
        .map = { values[0], values[1], values[2], values[3], values[4], values[5] },
        .size = keys->size,
    };
    return builder->map(builder, &gi_warp_kernel, warp, in, in_count);
}

static const struct gi_param warp_params[] = {
    { .name = "matrix",
      .type = GI_PARAM_MATRIX,
      .offset = offsetof(struct warp_keys, matrix),
      .required = true,
      .help = "a b c / d e f: the result at (x, y) is the input at (ax + by + c, dx + ey + f)" },
    { .name = "width",
      .type = GI_PARAM_INT,
      .offset = offsetof(struct warp_keys, size.width),
      .min = 1,
      .max = GI_MAX_WIDTH,
      .help = "the result's width; by default the input's" },
    { .name = "height",
      .type = GI_PARAM_INT,
      .offset = offsetof(struct warp_keys, size.height),
      .min = 1,
      .max = GI_MAX_HEIGHT,
      .help = "the result's height; by default the input's" },
    GI_SAMPLING_PARAMS,
    { 0 },
};

const struct gi_op gi_op_warp = {
    .name = "warp",
    .summary = "Resamples each frame through an affine matrix.",
    .example = "[warp]\nmatrix = 0.98 0.02 5 / -0.02 0.98 -3\nfilter = cubic\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = warp_params,
    .args_size = sizeof(struct warp_keys),
    .check = check_warp,
    .lower = lower_warp,
};

struct rotate_keys {
    struct gi_sampling sampling;
    double angle;
    bool expand;
};

static struct gi_problem check_rotate(const void *args)
{
    return gi_sampling_check(&((const struct rotate_keys *)args)->sampling);
}

static gi_value lower_rotate(const void *args, const gi_value *in, int in_count,
                             struct gi_builder *builder)
{
    static const struct gi_move_args left_right = { .mirror_x = true },
                                     up_down = { .mirror_y = true },
                                     both_ways = { .mirror_x = true, .mirror_y = true };
    const struct rotate_keys *keys = args;
    double angle = fmod(keys->angle, 360);
    angle += angle < 0 ? 360 : 0;
    if (angle == 0)
        return in[0];
    if (angle == 180)
        return builder->map(builder, &gi_flip_kernel, &both_ways, in, in_count);
    if (keys->expand && (angle == 90 || angle == 270))
        return builder->map(builder, &gi_transpose_kernel, angle == 90 ? &left_right : &up_down, in,
                            in_count);

    double sine = gi_sin_pi(angle / 180), cosine = gi_sin_pi((angle + 90) / 180);
    struct gi_warp_args *warp = builder->own(builder, sizeof *warp);
    *warp = (struct gi_warp_args){ .sampling = keys->sampling,
                                   .map = { cosine, -sine, 0, sine, cosine, 0 },
                                   .is_centred = true,
                                   .expands = keys->expand };
    return builder->map(builder, &gi_warp_kernel, warp, in, in_count);
}

static const struct gi_param rotate_params[] = {
    { .name = "angle",
      .type = GI_PARAM_NUMBER,
      .offset = offsetof(struct rotate_keys, angle),
      .required = true,
      .help = "degrees, counter-clockwise" },
    { .name = "expand",
      .type = GI_PARAM_BOOL,
      .offset = offsetof(struct rotate_keys, expand),
      .default_value = "true",
      .help = "grow the frame to hold all of the turned picture" },
    GI_SAMPLING_PARAMS,
    { 0 },
};

const struct gi_op gi_op_rotate = {
    .name = "rotate",
    .summary = "Turns a frame counter-clockwise about its centre.",
    .example = "[rotate]\nangle = 12.5\nfilter = cubic\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = rotate_params,
    .args_size = sizeof(struct rotate_keys),
    .check = check_rotate,
    .lower = lower_rotate,
};

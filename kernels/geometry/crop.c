#include "kernels/geometry/move.h"
#include "kernels/geometry/pad.h"

struct crop_keys {
    struct gi_move_args rectangle;
    int border; /* enum gi_border */
    double fill;
    bool has_border, has_fill;
};

static struct gi_problem check(const void *args)
{
    const struct crop_keys *crop = args;
    if (!crop->has_border && (crop->rectangle.x < 0 || crop->rectangle.y < 0))
        return (struct gi_problem){ crop->rectangle.x < 0 ? "x" : "y",
                                    "a negative x or y needs a border, such as border = constant" };
    return gi_window_check(
        &(struct gi_window){ .border = crop->border, .has_fill = crop->has_fill });
}

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    const struct crop_keys *crop = args;
    const struct gi_move_args *rectangle = &crop->rectangle;
    if (!crop->has_border)
        return builder->map(builder, &gi_crop_kernel, rectangle, in, in_count);
    struct gi_pad_args *pad = builder->own(builder, sizeof *pad);
    *pad = (struct gi_pad_args){ rectangle->x, rectangle->y, rectangle->size, crop->border,
                                 (float)crop->fill };
    return builder->map(builder, &gi_pad_kernel, pad, in, in_count);
}

#define AT(field) offsetof(struct crop_keys, field)
#define RECTANGLE_PARAM(key, field, least, most, text)                                      \
    {                                                                                       \
        .name = (key), .type = GI_PARAM_INT, .offset = AT(rectangle.field), .min = (least), \
        .max = (most), .required = true, .help = (text)                                     \
    }

static const struct gi_param params[] = {
    RECTANGLE_PARAM("x", x, -GI_MAX_WIDTH, GI_MAX_WIDTH - 1, "the first column, from 0"),
    RECTANGLE_PARAM("y", y, -GI_MAX_HEIGHT, GI_MAX_HEIGHT - 1, "the first row, from 0"),
    RECTANGLE_PARAM("width", size.width, 1, GI_MAX_WIDTH, "how many columns"),
    RECTANGLE_PARAM("height", size.height, 1, GI_MAX_HEIGHT, "how many rows"),
    { .name = "border",
      .type = GI_PARAM_CHOICE,
      .offset = AT(border),
      .choices = gi_padding_names,
      .refusals = gi_border_refusals,
      .has_given = true,
      .given_offset = AT(has_border),
      .help = "what lies outside the frame; without it, the rectangle must lie inside" },
    { .name = "fill",
      .type = GI_PARAM_NUMBER,
      .offset = AT(fill),
      .takes_nan = true,
      .has_given = true,
      .given_offset = AT(has_fill),
      .default_value = "0",
      .help = "the value outside, for border = constant" },
    { 0 },
};

const struct gi_op gi_op_crop = {
    .name = "crop",
    .summary = "Keeps a rectangle; with a border, it may reach outside the frame and so pad it.",
    .example = "[crop]\nx = 100\ny = 50\nwidth = 640\nheight = 480\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct crop_keys),
    .check = check,
    .lower = lower,
};

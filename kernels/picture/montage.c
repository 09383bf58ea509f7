#include "kernels/picture/montage.h"

#include <math.h>

#include "kernels/geometry/pad.h"
#include "kernels/op.h"

struct montage_keys {
    struct gi_grouping grouping;
    int columns, gap;
    double fill;
};

static int count_columns(const struct montage_keys *keys, int frames)
{
    return keys->columns ? keys->columns : (int)ceil(sqrt(frames));
}

static const char *shape(const void *args, const struct gi_frame_shapes *shapes,
                         struct gi_shape *out)
{
    const struct montage_keys *keys = args;
    int64_t columns = count_columns(keys, shapes->depth[0]);
    int64_t width = columns * (out->width + keys->gap) - keys->gap;
    int64_t height = GI_DIV_UP(shapes->depth[0], columns) * (out->height + keys->gap) - keys->gap;
    if (width > GI_MAX_WIDTH || height > GI_MAX_HEIGHT)
        return "the montage would be larger than a frame may be: bin the frames, or change columns";
    out->width = (int)width;
    out->height = (int)height;
    return NULL;
}

/* Padding the first frame to the whole size fills the gaps and the empty places. */
static void run(struct gi_frame_call *call)
{
    const struct montage_keys *keys = call->args;
    struct gi_shape tile = call->shapes.in[0];
    int columns = count_columns(keys, call->shapes.depth[0]);
    for (int channel = 0; channel < tile.channels && call->wait(call); channel++) {
        struct gi_plane sheet = gi_image_plane(call->out, channel);
        struct gi_pad_args pad = { .size = { sheet.width, sheet.height },
                                   .border = GI_BORDER_CONSTANT,
                                   .fill = (float)keys->fill };
        call->launch(call, &gi_pad_kernel,
                     &(struct gi_call){ .args = &pad,
                                        .in = { gi_image_plane(call->in[0], channel) },
                                        .in_count = 1,
                                        .out = sheet });
        for (int i = 1; i < call->shapes.depth[0]; i++) {
            struct gi_plane place = sheet;
            place.data = (float *)gi_plane_row(&sheet, i / columns * (tile.height + keys->gap)) +
                         i % columns * (tile.width + keys->gap);
            place.rows.count = tile.height;
            call->copy(call, place, gi_image_plane(&call->in[0][i], channel),
                       (size_t)tile.width * sizeof(float));
        }
    }
}

const struct gi_frame_op gi_montage_op = {
    .name = "montage",
    .use = GI_GROUP_TO_ONE,
    .shape = shape,
    .keeps_units = gi_always,
    .run = run,
};

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    return builder->frame_op(builder, &gi_montage_op, args, in, in_count,
                             ((const struct montage_keys *)args)->grouping);
}

#define AT(field) offsetof(struct montage_keys, field)

static const struct gi_param params[] = {
    { .name = "columns",
      .type = GI_PARAM_INT,
      .offset = AT(columns),
      .min = 1,
      .max = GI_MAX_WIDTH,
      .is_main = true,
      .help = "frames in each row; by default the square root of their count, rounded up" },
    { .name = "gap",
      .type = GI_PARAM_INT,
      .offset = AT(gap),
      .max = GI_MAX_WIDTH,
      .default_value = "0",
      .help = "pixels between neighbours" },
    { .name = "fill",
      .type = GI_PARAM_NUMBER,
      .offset = AT(fill),
      .takes_nan = true,
      .default_value = "nan",
      .help = "the value of the gaps, and of the places that are left over" },
    GI_GROUPING_PARAMS(AT(grouping)),
    { 0 },
};

const struct gi_op gi_op_montage = {
    .name = "montage",
    .summary = "Lays a series out as one frame, row by row.",
    .example = "[montage]\ncolumns = 3\ngap = 2\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct montage_keys),
    .lower = lower,
};

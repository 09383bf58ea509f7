#include "kernels/objects/distance.h"
#include "kernels/objects/ops.h"

static const char *shape(const void *args, const struct gi_frame_shapes *shapes,
                         struct gi_shape *out)
{
    (void)args, (void)shapes;
    return gi_check_objects_size(*out);
}

static double cost(const void *args)
{
    (void)args;
    return 1.2;
}

static void prepare(const void *args, const struct gi_frame_shapes *shapes,
                    struct gi_scratch *scratch, void *work)
{
    (void)args;
    *(struct gi_strips *)work = gi_take_strips(scratch, shapes->in[0]);
}

static void run(struct gi_frame_call *frame)
{
    for (int channel = 0; channel < frame->out->channels; channel++)
        gi_find_distances(frame, frame->work, gi_image_plane(frame->in[0], channel),
                          gi_image_plane(frame->out, channel));
}

const struct gi_frame_op gi_distance_op = {
    .name = "distance",
    .shape = shape,
    .cost = cost,
    .work_size = sizeof(struct gi_strips),
    .prepare = prepare,
    .run = run,
};

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    return builder->frame_op(builder, &gi_distance_op, args, in, in_count,
                             (struct gi_grouping){ 0 });
}

const struct gi_op gi_op_distance = {
    .name = "distance",
    .summary = "Gives each pixel its exact distance to the nearest zero pixel.",
    .example = "[distance]\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .lower = lower,
};

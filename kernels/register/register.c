#include "kernels/register/register.h"

#include "kernels/pointwise/elementary.h"

enum { DX, DY, ANGLE, SCALE, SCORE, MATCHED, XX, XY, FROM_FIRST, COLUMN_COUNT };

static struct gi_columns columns(const void *args)
{
    (void)args;
    static const struct gi_column all[COLUMN_COUNT] = {
        [DX] = { "dx", GI_COLUMN_REAL },       [DY] = { "dy", GI_COLUMN_REAL },
        [ANGLE] = { "angle", GI_COLUMN_REAL }, [SCALE] = { "scale", GI_COLUMN_REAL },
        [SCORE] = { "score", GI_COLUMN_REAL }, [MATCHED] = { "matched", GI_COLUMN_INTEGER },
    };
    return (struct gi_columns){ .all = all, .count = COLUMN_COUNT };
}

/* Far below any error of measuring. A frame that equals its reference then keeps its samples. */
static double rounded_shift(double pixels)
{
    return rint(pixels * 1e4) / 1e4 + 0.0;
}

static void add_record(struct gi_frame_call *call, int result, struct gi_motion motion,
                       bool is_from_first)
{
    struct gi_affine map =
        motion.failure ? (struct gi_affine){ NAN, NAN, NAN, NAN, NAN, NAN } : motion.map;
    double *record = call->add_records(call, result, 1);
    record[DX] = rounded_shift(map.x0);
    record[DY] = rounded_shift(map.y0);
    record[ANGLE] = gi_atan2(map.xy, map.xx) * (180 / M_PI) + 0.0;
    record[SCALE] = sqrt(map.xx * map.xx + map.xy * map.xy);
    record[SCORE] = motion.score;
    record[MATCHED] = !motion.failure;
    record[XX] = map.xx;
    record[XY] = map.xy;
    record[FROM_FIRST] = is_from_first;
}

static struct gi_motion motion_of(const struct gi_image *records)
{
    const double *record = gi_record(records->records, 0);
    struct gi_affine map = {
        record[XX], record[XY], record[DX], -record[XY], record[XX], record[DY]
    };
    return (struct gi_motion){ map, record[SCORE],
                               record[MATCHED] != 0 ? NULL : "it has no match" };
}

static const char *same_size(const struct gi_frame_shapes *shapes, const char *otherwise)
{
    bool fits = shapes->in_count == 1 || (shapes->in[0].width == shapes->in[1].width &&
                                          shapes->in[0].height == shapes->in[1].height);
    return fits ? NULL : otherwise;
}

static const char *match_shape(const void *args, const struct gi_frame_shapes *shapes,
                               struct gi_shape *out)
{
    (void)args, (void)out;
    return same_size(shapes, "its reference has another width or height");
}

static double match_cost(const void *args)
{
    return ((const struct gi_match_args *)args)->method->cost;
}

static void match(struct gi_frame_call *call)
{
    const struct gi_match_args *args = call->args;
    int depth = call->shapes.depth[0];
    if (args->matching == GI_MATCH_AFTER_GAPS && !motion_of(call->in[1]).failure) {
        add_record(call, 0, motion_of(call->in[1]), depth == 1);
        return;
    }
    const struct gi_image *reference = call->in[args->matching == GI_MATCH_NAMED];
    const struct gi_image *frame = &call->in[0][depth - 1];
    struct gi_motion motion = { gi_affine_shift(0, 0), NAN, NULL };
    if (reference != frame)
        motion = args->method->measure(call, reference, frame, args->max_shift);
    if (motion.failure && args->must_match)
        call->fail(call, motion.failure);
    else
        add_record(call, 0, motion, args->matching != GI_MATCH_PREVIOUS);
}

struct gi_frame_op gi_match_op(const struct gi_match_args *args)
{
    static const enum gi_frame_use uses[] = { [GI_MATCH_FIRST] = GI_WITH_FIRST,
                                              [GI_MATCH_PREVIOUS] = GI_WITH_PREVIOUS,
                                              [GI_MATCH_NAMED] = GI_EACH_FRAME,
                                              [GI_MATCH_AFTER_GAPS] = GI_WITH_FIRST };
    return (struct gi_frame_op){
        .name = args->matching == GI_MATCH_AFTER_GAPS ? "match after gaps" : "match",
        .use = uses[args->matching],
        .aligns = args->matching == GI_MATCH_FIRST || args->matching == GI_MATCH_NAMED,
        .columns = columns,
        .shape = match_shape,
        .cost = args->matching == GI_MATCH_AFTER_GAPS ? NULL : match_cost,
        .work_size = args->method->work_size,
        .prepare = args->method->prepare,
        .run = match,
    };
}

/* A frame that matches an unmatched one has no known place either. */
static void add_up(struct gi_frame_call *call)
{
    struct gi_motion total = { gi_affine_shift(0, 0), NAN, NULL };
    for (int member = 0; member < call->shapes.depth[0]; member++) {
        const struct gi_image *records = &call->in[0][member];
        struct gi_motion step = motion_of(records);
        if (gi_record(records->records, 0)[FROM_FIRST] == 0) {
            step.map = gi_affine_compose(step.map, total.map);
            step.failure = step.failure ? step.failure : total.failure;
        }
        total = step;
        add_record(call, member, total, true);
    }
}

const struct gi_frame_op gi_add_up_motions = {
    .name = "add up motions",
    .use = GI_GROUP_TO_EACH,
    .aligns = true,
    .columns = columns,
    .run = add_up,
};

static const char *move_back_shape(const void *args, const struct gi_frame_shapes *shapes,
                                   struct gi_shape *out)
{
    (void)args, (void)out;
    return same_size(shapes, "its guide has another width or height");
}

static double move_back_cost(const void *args)
{
    const struct gi_move_back_args *move = args;
    return gi_warp_kernel.cost(&(struct gi_warp_args){ .sampling = move->sampling });
}

static void move_back(struct gi_frame_call *call)
{
    const struct gi_move_back_args *args = call->args;
    struct gi_motion motion = motion_of(call->in[1]);
    struct gi_warp_args warp = { .sampling = args->sampling,
                                 .map = motion.map,
                                 .is_centred = true };
    if (motion.failure && args->on_failure == GI_ON_FAILURE_BLANK) {
        call->warn(call, "no trustworthy match, so the result is all NaN");
        warp.sampling = (struct gi_sampling){ .border = GI_BORDER_CONSTANT, .fill.number = NAN };
        warp.map = gi_affine_shift(2.0 * GI_MAX_WIDTH, 0); /* off any frame */
    } else if (motion.failure) {
        call->warn(call, "no trustworthy match, so it was not moved");
        warp.map = gi_affine_shift(0, 0);
    }
    for (int channel = 0; channel < call->out->channels; channel++)
        call->launch(call, &gi_warp_kernel,
                     &(struct gi_call){ .args = &warp,
                                        .in = { gi_image_plane(call->in[0], channel) },
                                        .in_count = 1,
                                        .out = gi_image_plane(call->out, channel) });
}

const struct gi_frame_op gi_move_back = {
    .name = "move back",
    .aligns = true,
    .shape = move_back_shape,
    .keeps_units = gi_always,
    .cost = move_back_cost,
    .run = move_back,
};

/* The keys of register, and the frame operations that a step becomes. */
#include <float.h>

#include "kernels/register/register.h"
#include "kernels/table.h"

enum { REFERENCE_FIRST, REFERENCE_PREVIOUS };

struct register_keys {
    struct gi_sampling sampling;
    int method;
    struct gi_operand reference; /* an image, or the number of a word */
    struct gi_operand guide;
    struct gi_grouping grouping;
    double max_shift;
    bool has_max_shift;
    int on_failure; /* enum gi_on_failure */
    struct gi_table_keys table;
};

static const struct gi_register_method *const methods[] = { &gi_by_translation, &gi_by_stars };

static struct gi_problem check(const void *args)
{
    const struct register_keys *keys = args;
    bool has_by = keys->grouping.by.count > 0;
    if (keys->reference.kind == GI_OPERAND_IMAGE && (has_by || keys->grouping.has_over))
        return (struct gi_problem){ has_by ? "by" : "over",
                                    "groups have no effect when the reference is an image, which "
                                    "pairs with the frames by itself" };
    return gi_sampling_check(&keys->sampling);
}

/* What the method compares. */
static gi_value described(const struct register_keys *keys, gi_value frames,
                          struct gi_builder *builder)
{
    const struct gi_frame_op *describe = methods[keys->method]->describe;
    return describe ? builder->frame_op(builder, describe, NULL, &frames, 1, keys->grouping)
                    : frames;
}

/* `second` may be GI_NO_VALUE. */
static gi_value match(const struct register_keys *keys, enum gi_matching matching, gi_value frames,
                      gi_value second, struct gi_builder *builder)
{
    struct gi_match_args *args = builder->own(builder, sizeof *args);
    *args = (struct gi_match_args){ .method = methods[keys->method],
                                    .matching = matching,
                                    .max_shift = keys->has_max_shift ? keys->max_shift : INFINITY,
                                    .must_match = keys->on_failure == GI_ON_FAILURE_ERROR };
    struct gi_frame_op *op = builder->own(builder, sizeof *op);
    *op = gi_match_op(args);
    if (keys->guide.kind != GI_OPERAND_IMAGE)
        op->one_channel_advice =
            "they must move together, so name one channel or a projection as the guide";
    return builder->frame_op(builder, op, args, (gi_value[]){ frames, second },
                             second == GI_NO_VALUE ? 1 : 2, keys->grouping);
}

static gi_value measure(const struct register_keys *keys, gi_value frames,
                        struct gi_builder *builder)
{
    frames = described(keys, frames, builder);
    if (keys->reference.kind == GI_OPERAND_IMAGE)
        return match(keys, GI_MATCH_NAMED, frames,
                     described(keys, builder->operand(builder, keys->reference), builder), builder);
    if (keys->reference.number == REFERENCE_FIRST)
        return match(keys, GI_MATCH_FIRST, frames, GI_NO_VALUE, builder);
    gi_value steps = match(keys, GI_MATCH_PREVIOUS, frames, GI_NO_VALUE, builder);
    if (keys->on_failure != GI_ON_FAILURE_ERROR)
        steps = match(keys, GI_MATCH_AFTER_GAPS, frames, steps, builder);
    return builder->frame_op(builder, &gi_add_up_motions, NULL, &steps, 1, keys->grouping);
}

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    (void)in_count;
    const struct register_keys *keys = args;
    bool has_guide = keys->guide.kind == GI_OPERAND_IMAGE;
    gi_value motions =
        measure(keys, has_guide ? builder->operand(builder, keys->guide) : in[0], builder);
    builder->table(builder, &keys->table, motions);
    struct gi_move_back_args *move = builder->own(builder, sizeof *move);
    *move = (struct gi_move_back_args){ keys->sampling, keys->on_failure };
    return builder->frame_op(builder, &gi_move_back, move, (gi_value[]){ in[0], motions }, 2,
                             keys->grouping);
}

static const struct gi_param params[] = {
    { .name = "method",
      .type = GI_PARAM_CHOICE,
      .offset = offsetof(struct register_keys, method),
      .choices = (const char *const[]){ "translation", "stars", NULL },
      .default_value = "translation",
      .is_main = true,
      .help = "a shift from the frames' content, or a shift, turn and scale from their stars" },
    { .name = "reference",
      .type = GI_PARAM_IMAGE,
      .offset = offsetof(struct register_keys, reference),
      .choices = (const char *const[]){ "first", "previous", NULL },
      .default_value = "first",
      .help = "match the group's first frame, the frame before, or an image" },
    { .name = "guide",
      .type = GI_PARAM_IMAGE,
      .offset = offsetof(struct register_keys, guide),
      .help = "measure this image instead, and move each frame as its partner there" },
    GI_GROUPING_PARAMS(offsetof(struct register_keys, grouping)),
    { .name = "max_shift",
      .type = GI_PARAM_NUMBER,
      .offset = offsetof(struct register_keys, max_shift),
      .max = FLT_MAX,
      .has_given = true,
      .given_offset = offsetof(struct register_keys, has_max_shift),
      .help = "look no further along either axis, in pixels" },
    GI_SAMPLING_PARAMS,
    { .name = "on_failure",
      .type = GI_PARAM_CHOICE,
      .offset = offsetof(struct register_keys, on_failure),
      .choices = (const char *const[]){ "error", "keep", "blank", NULL },
      .default_value = "error",
      .help = "for a frame with no trustworthy match: fail, leave it unmoved, or make it all NaN" },
    GI_SIDE_TABLE_PARAMS(offsetof(struct register_keys, table)),
    { 0 },
};

const struct gi_op gi_op_register = {
    .name = "register",
    .summary = "Measures how each frame has moved, and moves it back.",
    .example = "[register]\nmax_shift = 40\nfilter = cubic\ntable = drift.csv\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct register_keys),
    .check = check,
    .lower = lower,
};

#include "kernels/stack/order.h"
#include "kernels/stack/rolling.h"
#include "kernels/stack/running.h"

#define AT(field) offsetof(struct gi_stack_args, field)
#define GIVEN(key) .has_given = true, .given_offset = AT(given.key)

enum { MOST_ROLLING_FRAMES = 10001 };

static const char *const stack_methods[] = { "mean", "sum",        "median", "min",        "max",
                                             "std",  "percentile", "count",  "sigma_clip", NULL };
static const char *const rolling_methods[] = { "mean", "sum", "median", "min", "max", NULL };
static const char *const nan_names[] = { "propagate", "omit", NULL };
static const char *const spread_names[] = { "std", "mad", NULL };
static const char *const anchor_names[] = { "center", "trailing", NULL };

#define COMMON_PARAMS(methods)                                                                     \
    { .name = "method",                                                                            \
      .type = GI_PARAM_CHOICE,                                                                     \
      .offset = AT(method),                                                                        \
      .choices = (methods),                                                                        \
      .required = true,                                                                            \
      .help = "what to make of each pixel's samples" },                                            \
        GI_GROUPING_PARAMS(AT(grouping)),                                                          \
    {                                                                                              \
        .name = "nan", .type = GI_PARAM_CHOICE, .offset = AT(omits_nan), .choices = nan_names,     \
        .default_value = "propagate", .help = "whether a NaN makes the result NaN, or is left out" \
    }

static const struct gi_param stack_params[] = {
    COMMON_PARAMS(stack_methods),
    { .name = "group",
      .type = GI_PARAM_INT,
      .offset = AT(grouping.size),
      .min = 1,
      .max = INT32_MAX,
      .help = "one result for each N frames; the last group may be short" },
    { .name = "ddof",
      .type = GI_PARAM_INT,
      .offset = AT(ddof),
      .max = INT32_MAX,
      .default_value = "1",
      GIVEN(ddof),
      .help = "for std: the divisor is the count less this" },
    { .name = "q",
      .type = GI_PARAM_NUMBER,
      .offset = AT(q),
      .max = 100,
      GIVEN(q),
      .help = "for percentile: which, with linear interpolation" },
    { .name = "sigma",
      .type = GI_PARAM_NUMBER,
      .offset = AT(sigma),
      .min = 1e-3,
      .max = 1e6,
      .default_value = "3",
      GIVEN(sigma),
      .help = "for sigma_clip: how many spreads from the median to keep" },
    { .name = "iterations",
      .type = GI_PARAM_INT,
      .offset = AT(iterations),
      .min = 1,
      .max = 1000,
      .default_value = "5",
      GIVEN(iterations),
      .help = "for sigma_clip: the most rounds of clipping" },
    { .name = "spread",
      .type = GI_PARAM_CHOICE,
      .offset = AT(uses_mad),
      .choices = spread_names,
      .default_value = "std",
      GIVEN(spread),
      .help = "for sigma_clip: the deviation, or 1.4826 MAD" },
    { .name = "rejected",
      .type = GI_PARAM_RESULT,
      .offset = AT(rejected),
      .help = "for sigma_clip: a name for the count of rejected samples" },
    { 0 },
};

static const struct gi_param rolling_params[] = {
    COMMON_PARAMS(rolling_methods),
    { .name = "size",
      .type = GI_PARAM_INT,
      .offset = AT(grouping.window),
      .min = 1,
      .max = MOST_ROLLING_FRAMES,
      .required = true,
      .help = "frames in the window" },
    { .name = "anchor",
      .type = GI_PARAM_CHOICE,
      .offset = AT(trails),
      .choices = anchor_names,
      .default_value = "center",
      .help = "size 4 covers -2..+1 from the center, or trails over -3..0" },
    { 0 },
};

static struct gi_problem check(const void *args)
{
    const struct gi_stack_args *stack = args;
    const char *clipping_key = stack->given.sigma        ? "sigma"
                               : stack->given.iterations ? "iterations"
                               : stack->given.spread     ? "spread"
                               : stack->rejected.kind    ? "rejected"
                                                         : NULL;
    if (stack->method == GI_STACK_PERCENTILE && !stack->given.q)
        return (struct gi_problem){ "method", "percentile needs q, from 0 to 100" };
    if (stack->method != GI_STACK_PERCENTILE && stack->given.q)
        return (struct gi_problem){ "q", "q is only for method = percentile" };
    if (stack->method != GI_STACK_STD && stack->given.ddof)
        return (struct gi_problem){ "ddof", "ddof is only for method = std" };
    if (stack->method != GI_STACK_SIGMA_CLIP && clipping_key)
        return (struct gi_problem){ clipping_key, "this key is only for method = sigma_clip" };
    return (struct gi_problem){ 0 };
}

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    (void)in_count;
    const struct gi_stack_args *stack = args;
    struct gi_grouping grouping = stack->grouping;
    grouping.lead = stack->trails ? grouping.window - 1 : grouping.window / 2;
    if (grouping.window)
        return builder->gather(builder, &gi_rolling_kernel, args, in[0], grouping);
    if (stack->rejected.kind)
        builder->define(builder, stack->rejected,
                        builder->gather(builder, &gi_rejected_kernel, args, in[0], grouping));
    if (stack->method == GI_STACK_MEDIAN || stack->method == GI_STACK_PERCENTILE ||
        stack->method == GI_STACK_SIGMA_CLIP)
        return builder->gather(builder, &gi_order_kernel, args, in[0], grouping);
    bool is_spread = stack->method == GI_STACK_STD;
    gi_value state = builder->fold(builder, is_spread ? &gi_spread_kernel : &gi_running_kernel,
                                   args, GI_NO_VALUE, in[0], grouping);
    return builder->map(builder, is_spread ? &gi_spread_end_kernel : &gi_running_end_kernel, args,
                        &state, 1);
}

const struct gi_op gi_op_stack = {
    .name = "stack",
    .summary = "Combines frames into one, pixel by pixel.",
    .example = "[master]\nop = stack\nmethod = sigma_clip\nsigma = 2.5\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = stack_params,
    .args_size = sizeof(struct gi_stack_args),
    .check = check,
    .lower = lower,
};

const struct gi_op gi_op_rolling = {
    .name = "rolling",
    .summary =
        "Combines each frame with its neighbours in the series; the window shrinks at the ends.",
    .example = "[background]\nop = rolling\nmethod = median\nsize = 9\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = rolling_params,
    .args_size = sizeof(struct gi_stack_args),
    .lower = lower,
};

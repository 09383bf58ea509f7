#include "kernels/resample/shift.h"

#include <math.h>

/* A small whole offset that has the same effect as any other. */
static int reduced_offset(double offset, int border, int length)
{
    switch (border) {
    case GI_BORDER_SYMMETRIC:
        return (int)remainder(offset, 2 * length);
    case GI_BORDER_MIRROR:
        return (int)remainder(offset, GI_MAX(2 * length - 2, 1));
    case GI_BORDER_WRAP:
        return (int)remainder(offset, length);
    default:
        return (int)fmax(fmin(offset, length + GI_SHIFT_MAX_TAPS), -length - GI_SHIFT_MAX_TAPS);
    }
}

static struct gi_shift_axis axis_of(const struct gi_shift_args *args, double distance, int length)
{
    double whole = floor(-distance), fraction = -distance - whole;
    int offset = reduced_offset(whole, args->border, length);
    if (args->filter == GI_FILTER_NEAREST)
        return (struct gi_shift_axis){ offset + (fraction >= 0.5), 1, { 0 }, { 1 } };

    struct gi_shift_axis axis = { 0 };
    double total = 0;
    for (int reach = gi_filter_reach(args->filter), at = 1 - reach; at <= reach; at++) {
        double weight = gi_filter_weight(args->filter, at - fraction);
        if (weight == 0)
            continue;
        if (axis.count == 0)
            axis.first = offset + at;
        axis.places[axis.count] = offset + at - axis.first;
        axis.weights[axis.count++] = weight;
        total += weight;
    }
    for (int tap = 0; tap < axis.count; tap++)
        axis.weights[tap] /= total;
    return axis;
}

struct gi_shift gi_shift_of(const struct gi_call *call)
{
    const struct gi_shift_args *args = call->args;
    return (struct gi_shift){ .across = axis_of(args, args->dx, call->out.width),
                              .down = axis_of(args, args->dy, call->out.height),
                              .border = args->border,
                              .fill = (float)args->fill };
}

double gi_shift_column_sum(const struct gi_shift *shift, const struct gi_plane *in, int x, int y)
{
    int column = gi_border_position(shift->border, x, in->width);
    double sum = -0.0;
    for (int tap = 0; tap < shift->down.count; tap++) {
        int row = gi_shift_row(shift, in, y, tap);
        float value = shift->fill;
        if (row != GI_OUTSIDE && column != GI_OUTSIDE)
            value = ((const float *)gi_plane_row(in, in->rows.first + row))[column];
        sum += shift->down.weights[tap] * value;
    }
    return sum;
}

void gi_shift_reference(const struct gi_call *call)
{
    struct gi_shift shift = gi_shift_of(call);
    const struct gi_shift_axis *across = &shift.across;
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        float *result = gi_plane_row(out, y);
        for (int x = 0; x < out->width; x++) {
            double sum = -0.0;
            for (int tap = 0; tap < across->count; tap++) {
                int at = x + across->first + across->places[tap];
                sum += across->weights[tap] * gi_shift_column_sum(&shift, &call->in[0], at, y);
            }
            result[x] = (float)sum;
        }
    }
}

static struct gi_rows rows(const void *args, struct gi_size in, struct gi_rows out)
{
    const struct gi_shift_args *shift = args;
    struct gi_shift_axis down = axis_of(shift, shift->dy, in.height);
    struct gi_rows span = { out.first + down.first, gi_shift_span(&down, out.count) };
    if (shift->border == GI_BORDER_WRAP)
        return span.count < in.height ? span : (struct gi_rows){ 0, in.height };

    /* A band of nothing but `fill` still asks for the nearest row, since a plane is never empty. */
    int border = shift->border == GI_BORDER_CONSTANT ? GI_BORDER_CLAMP : shift->border;
    int top = in.height, bottom = 0;
    for (int y = span.first; y < span.first + span.count; y++) {
        int row = gi_border_position(border, y, in.height);
        top = GI_MIN(top, row);
        bottom = GI_MAX(bottom, row);
    }
    return (struct gi_rows){ top, bottom - top + 1 };
}

static enum gi_access row_access(const void *args)
{
    const struct gi_shift_args *shift = args;
    bool repeats = shift->border != GI_BORDER_CLAMP && shift->border != GI_BORDER_CONSTANT;
    return repeats && shift->dy != 0 ? GI_ACCESS_CYCLIC : GI_ACCESS_FORWARD;
}

/* A line of float64 column sums, with room for the taps and for whole vectors past its end. */
static struct gi_size temp_size(const void *args, struct gi_size in, int out_rows, bool on_device)
{
    (void)args;
    (void)out_rows;
    int sums = in.width + GI_SHIFT_MAX_TAPS + GI_HOST_ALIGN / (int)sizeof(double);
    return on_device ? (struct gi_size){ 0, 0 } : (struct gi_size){ 2 * sums, 1 };
}

static double cost(const void *args)
{
    return 0.5 + 0.7 * gi_filter_reach(((const struct gi_shift_args *)args)->filter);
}

/* It has no `to_input`: the content moves, and the grid stays where it is. */
const struct gi_kernel gi_shift_kernel = {
    .name = "shift",
    .keeps_units = gi_always,
    .rows = rows,
    .access = row_access,
    .temp_size = temp_size,
    .cost = cost,
    .cpu = GI_CPU_PATHS(gi_shift),
    .cuda = GI_CUDA_PATH(gi_shift),
};

static struct gi_problem check(const void *args)
{
    const struct gi_shift_args *shift = args;
    return gi_window_check(
        &(struct gi_window){ .border = shift->border, .has_fill = shift->has_fill });
}

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    return builder->map(builder, &gi_shift_kernel, args, in, in_count);
}

static const struct gi_refusal border_refusals[] = {
    { "reflect", "it has two meanings: write symmetric (b a | a b c) or mirror (c b | a b c)" },
    { "shrink", "the pixels that move in need a value: write clamp or constant" },
    { "valid", "a shift keeps the frame's size: follow it with a crop" },
    { 0 },
};

static const struct gi_param params[] = {
    { .name = "dx",
      .type = GI_PARAM_NUMBER,
      .offset = offsetof(struct gi_shift_args, dx),
      .default_value = "0",
      .is_main = true,
      .help = "pixels to the right; fractions are allowed" },
    { .name = "dy",
      .type = GI_PARAM_NUMBER,
      .offset = offsetof(struct gi_shift_args, dy),
      .default_value = "0",
      .is_main = true,
      .help = "pixels down; fractions are allowed" },
    GI_FILTER_PARAM(struct gi_shift_args),
    { .name = "border",
      .type = GI_PARAM_CHOICE,
      .offset = offsetof(struct gi_shift_args, border),
      .choices = gi_padding_names,
      .refusals = border_refusals,
      .default_value = "clamp",
      .help = "what lies outside the frame" },
    { .name = "fill",
      .type = GI_PARAM_NUMBER,
      .offset = offsetof(struct gi_shift_args, fill),
      .takes_nan = true,
      .has_given = true,
      .given_offset = offsetof(struct gi_shift_args, has_fill),
      .default_value = "0",
      .help = "the value outside, for border = constant" },
    { 0 },
};

const struct gi_op gi_op_shift = {
    .name = "shift",
    .summary = "Moves the content of each frame by any number of pixels.",
    .example = "[shift]\ndx = 2.5\ndy = -1\nborder = constant\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct gi_shift_args),
    .check = check,
    .lower = lower,
};

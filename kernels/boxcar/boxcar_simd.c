#include "kernels/boxcar/boxcar.h"
#include "kernels/window/doubling_simd.h"
#include "kernels/window/square_simd.h"
#include "kernels/window/walk_simd.h"

GI_INLINE gi_vfloat gi_combine(gi_vfloat first, gi_vfloat second)
{
    return first + second;
}

struct work {
    const struct gi_boxcar_args *args;
    struct gi_strip strip;
    struct gi_doubling sums;
    struct gi_doubling counts; /* of the pixels used, where NaN is left out */
    float *columns_inside;     /* of each window, where only `shrink` leaves pixels out */
};

/* How many of the `size` positions from `first` lie within 0..length-1. */
static int count_inside(int first, int size, int length)
{
    return GI_MIN(first + size, length) - GI_MAX(first, 0);
}

static float outside_value(const struct gi_window *window)
{
    if (window->border != GI_BORDER_SHRINK)
        return (float)window->fill;
    return window->nan == GI_NAN_PROPAGATE ? -0.0f : gi_nan();
}

static bool is_shrunk_mean(const struct gi_boxcar_args *args)
{
    return args->normalize && args->window.border == GI_BORDER_SHRINK;
}

/* For windows that leave no pixel out. */
static float whole_divisor(const struct gi_boxcar_args *args)
{
    return args->normalize ? (float)(args->window.size.width * args->window.size.height) : 1;
}

static struct work start_strip(const struct gi_call *call, struct gi_strips strips, int x)
{
    const struct gi_boxcar_args *args = call->args;
    struct gi_size size = args->window.size;
    float *sums = call->temp.data, *counts = (float *)((char *)sums + call->temp.pitch);
    struct gi_strip strip = gi_strip_at(call, strips, x, outside_value(&args->window), sums);
    struct work work = {
        .args = args,
        .strip = strip,
        .sums = gi_doubling_start(size, strip.width, strips.pitch, sums + strips.pitch),
        .counts = gi_doubling_start(size, strip.width, strips.pitch, counts + strips.pitch),
        .columns_inside = counts,
    };
    if (is_shrunk_mean(args))
        for (int i = 0; i < strips.width; i++)
            work.columns_inside[i] =
                (float)count_inside(strip.left + i, size.width, strip.in->width);
    return work;
}

static void leave_out_nan(float *values, float *counts, int length)
{
    for (int x = 0; x < length; x += GI_LANES) {
        gi_vfloat value = gi_vload(values + x);
        gi_vint is_nan = gi_visnan(value);
        gi_vstore(values + x, gi_vselect(is_nan, gi_vsplat(-0.0f), value));
        gi_vstore(counts + x, gi_vselect(is_nan, gi_vsplat(0), gi_vsplat(1)));
    }
}

/* Each of these finishes the windows whose first input row is `top`. */

static void finish_with_nan(const struct work *work, int top, float *result, const float *ahead)
{
    const struct gi_size size = work->args->window.size;
    if (!is_shrunk_mean(work->args)) {
        gi_doubling_across(&work->sums, result, whole_divisor(work->args), ahead);
        return;
    }
    const float *sums = work->sums.across, *columns = work->columns_inside;
    float rows = (float)count_inside(top, size.height, work->strip.in->height);
    gi_doubling_across(&work->sums, work->sums.across, 1, ahead);
    for (int x = 0, width = work->strip.width; x < width; x += GI_LANES)
        gi_vstore(result + x, gi_vload(sums + x) / (gi_vload(columns + x) * rows));
}

static void finish_without_nan(const struct work *work, int top, float *result, const float *ahead)
{
    const struct gi_window *window = &work->args->window;
    const float *own = gi_strip_own(&work->strip, window, top);
    float *sums = work->sums.across, *counts = work->counts.across;
    bool normalize = work->args->normalize, keeps_holes = window->nan == GI_NAN_OMIT;
    gi_doubling_across(&work->sums, sums, 1, ahead);
    gi_doubling_across(&work->counts, counts, 1, keeps_holes ? own : NULL);
    for (int x = 0, width = work->strip.width; x < width; x += GI_LANES) {
        gi_vfloat sum = gi_vload(sums + x), used = gi_vload(counts + x);
        /* If the centre pixel is not NaN, the window has used at least one pixel. */
        gi_vint is_hole = keeps_holes ? gi_visnan(gi_vload(own + x)) : used == 0;
        gi_vstore(result + x,
                  gi_vselect(is_hole, gi_vsplat(gi_nan()), normalize ? sum / used : sum));
    }
}

GI_INLINE bool take_row(const void *context, int row, int y, const float *ahead)
{
    const struct work *work = context;
    float *line = gi_doubling_input(&work->sums, row);
    gi_strip_read(&work->strip, y, line);
    if (work->args->window.nan != GI_NAN_PROPAGATE) {
        leave_out_nan(line, gi_doubling_input(&work->counts, row), work->strip.length);
        gi_doubling_down(&work->counts, row, NULL);
    }
    return gi_doubling_down(&work->sums, row, ahead);
}

GI_INLINE void finish_row(const void *context, int top, float *result, const float *ahead)
{
    const struct work *work = context;
    bool omits_nan = work->args->window.nan != GI_NAN_PROPAGATE;
    (omits_nan ? finish_without_nan : finish_with_nan)(work, top, result, ahead);
}

void GI_SIMD_NAME(gi_boxcar)(const struct gi_call *call)
{
    const struct gi_window *window = call->args;
    if (window->nan == GI_NAN_PROPAGATE && !is_shrunk_mean(call->args) && gi_square_fits(window)) {
        gi_square_run(call, outside_value(window), whole_divisor(call->args));
        return;
    }
    struct gi_strips strips = gi_strips_plan(window->size, call->in[0].width);
    for (int x = 0; x < call->out.width; x += strips.width) {
        struct work work = start_strip(call, strips, x);
        gi_strip_walk(call, &work.strip, &work, take_row, finish_row);
    }
}

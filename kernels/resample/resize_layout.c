/* The sizes of a resize: its result, the rows it needs, and its working space. */
#include <math.h>

#include "kernels/resample/resize.h"

/* The working space is one run of memory. Only a long one is asked for as several rows. */
enum { LONGEST_TEMP_ROW = 1 << 24 };

/* A bump allocator over the scratch memory. With a NULL `start` it only counts bytes. */
struct arena {
    char *start;
    size_t used;
};

static double wanted_length(const struct gi_resize_args *args, int given, int length,
                            int other_given, int other_length)
{
    if (given)
        return given;
    return round(other_given ? (double)length * other_given / other_length : length * args->scale);
}

/* `out` is always a valid size, since planning also asks about sizes that no frame has. */
const char *gi_resize_size(const void *args, struct gi_size in, struct gi_size *out)
{
    struct gi_size given = ((const struct gi_resize_args *)args)->size;
    double width = wanted_length(args, given.width, in.width, given.height, in.height);
    double height = wanted_length(args, given.height, in.height, given.width, in.width);
    out->width = (int)fmin(fmax(width, 1), GI_MAX_WIDTH);
    out->height = (int)fmin(fmax(height, 1), GI_MAX_HEIGHT);
    if (width < 1 || height < 1)
        return "resized, one side would have no pixels: give both width and height";
    _Static_assert(GI_MAX_WIDTH == 500000 && GI_MAX_HEIGHT == 10000000, "the message names them");
    if (width > GI_MAX_WIDTH || height > GI_MAX_HEIGHT)
        return "resized, it would pass the limits of 500000x10000000";
    return NULL;
}

static struct gi_size out_size(const void *args, struct gi_size in)
{
    struct gi_size out;
    gi_resize_size(args, in, &out);
    return out;
}

static struct gi_resize_axis axis_of(const struct gi_resize_args *args, int in, int out)
{
    struct gi_resize_axis axis = { .filter = in == out ? GI_FILTER_NEAREST : args->filter,
                                   .length = in,
                                   .most_taps = 1,
                                   .step = (double)in / out };
    axis.stretch = fmax(axis.step, 1);
    if (axis.filter != GI_FILTER_NEAREST) /* one spare, for rounding */
        axis.most_taps = (int)fmin(ceil(2 * gi_filter_reach(axis.filter) * axis.stretch) + 1, in);
    return axis;
}

struct gi_affine gi_resize_to_input(const void *args, struct gi_size in)
{
    struct gi_size out = out_size(args, in);
    return (struct gi_affine){ .xx = (double)in.width / out.width,
                               .yy = (double)in.height / out.height };
}

struct gi_rows gi_resize_rows(const void *args, struct gi_size in, struct gi_rows out)
{
    int height = out_size(args, in).height;
    struct gi_resize_axis axis = axis_of(args, in.height, height);
    /* Where frames differ in shape, planning may ask about rows that this one lacks. */
    int end = GI_MIN(out.first + out.count, height);
    struct gi_taps top = gi_resize_taps(&axis, GI_MAX(end - out.count, 0));
    struct gi_taps bottom = gi_resize_taps(&axis, end - 1);
    return (struct gi_rows){ top.first, bottom.first + bottom.count - top.first };
}

static void *take(struct arena *arena, size_t bytes)
{
    void *part = arena->start ? arena->start + arena->used : NULL;
    arena->used += GI_ROUND_UP(bytes, GI_DEVICE_ALIGN);
    return part;
}

/* On a device, neighbouring threads take neighbouring positions; a core goes from tap to tap. */
static struct gi_resize_weights take_weights(struct arena *arena, struct gi_resize_axis axis,
                                             int count, bool on_device)
{
    struct gi_resize_weights weights = { .axis = axis,
                                         .count = count,
                                         .index_stride = on_device ? 1 : (size_t)axis.most_taps,
                                         .tap_stride = on_device ? (size_t)count : 1 };
    weights.taps = take(arena, (size_t)count * sizeof *weights.taps);
    weights.weights = take(arena, (size_t)count * (size_t)axis.most_taps * sizeof *weights.weights);
    return weights;
}

static struct gi_resize_work lay_out(struct arena *arena, const void *args, struct gi_size in,
                                     int out_rows, bool on_device)
{
    struct gi_size out = out_size(args, in);
    struct gi_resize_axis down = axis_of(args, in.height, out.height);
    struct gi_resize_work work = { .between = { .width = out.width, .height = in.height } };
    work.across = take_weights(arena, axis_of(args, in.width, out.width), out.width, on_device);
    work.down = take_weights(arena, down, out_rows, on_device);

    size_t most_rows = (size_t)fmin((out_rows - 1) * down.step + down.most_taps + 2, in.height);
    work.between.pitch = GI_ROUND_UP((size_t)out.width * sizeof(float), GI_HOST_ALIGN);
    work.between.data = take(arena, GI_ROUND_UP(most_rows, GI_RESIZE_GROUP) * work.between.pitch);
    if (!on_device)
        work.transposed =
            take(arena, GI_ROUND_UP((size_t)in.width, 4) * GI_RESIZE_GROUP * sizeof(float));
    return work;
}

struct gi_size gi_resize_temp(const void *args, struct gi_size in, int out_rows, bool on_device)
{
    struct arena arena = { 0 };
    lay_out(&arena, args, in, out_rows, on_device);
    size_t floats = arena.used / sizeof(float);
    return (struct gi_size){ (int)GI_MIN(floats, (size_t)LONGEST_TEMP_ROW),
                             (int)GI_DIV_UP(floats, LONGEST_TEMP_ROW) };
}

struct gi_resize_work gi_resize_work_of(const struct gi_call *call, bool on_device)
{
    struct arena arena = { call->temp.data, 0 };
    struct gi_size in = { call->in[0].width, call->in[0].height };
    struct gi_resize_work work = lay_out(&arena, call->args, in, call->out.rows.count, on_device);
    work.down.first = call->out.rows.first;
    work.between.rows = gi_resize_rows(call->args, in, call->out.rows);
    return work;
}

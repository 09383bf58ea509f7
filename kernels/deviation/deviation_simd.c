/* The merges of deviation.h, a lane for each column or window. `has_gaps` must be a constant. */
#include "kernels/deviation/deviation.h"
#include "kernels/window/walk_simd.h"

/* Two vectors of float64 go side by side, to overlap their chains of additions. */
#define EACH_HALF(half) _Pragma("GCC unroll 2") for (int half = 0; half < 2; half++)

struct groups {
    gi_vdouble count, mean, scatter;
};

struct merges {
    gi_vdouble count, pivot, sum, squares, scatter;
};

struct work {
    const struct gi_window *window;
    struct gi_strip strip;
    int first_y; /* the input row in the ring's first line */
    size_t pitch;
    double *counts, *means, *scatters; /* of the columns */
    float *ring;
};

GI_INLINE gi_vdouble splat(double value)
{
    return (gi_vdouble){ 0 } + value;
}

GI_INLINE gi_vdouble keep(gi_vlong mask, gi_vdouble value)
{
    return (gi_vdouble)(mask & (gi_vlong)value);
}

/* Lanes that are not `used` add zeros, which change no sum. */
GI_INLINE void take(struct merges *merge, struct groups group, gi_vlong used, bool has_gaps)
{
    if (has_gaps) {
        merge->pivot = gi_vselect_f64(merge->count == 0, group.mean, merge->pivot);
        merge->count += keep(used, group.count);
    } else {
        used = ~(gi_vlong){ 0 };
    }
    gi_vdouble distance = keep(used, group.mean - merge->pivot), weighted = group.count * distance;
    merge->sum += weighted;
    merge->squares += weighted * distance;
    merge->scatter += keep(used, group.scatter);
}

GI_INLINE struct groups merged(const struct merges *merge, gi_vdouble inverse_count)
{
    gi_vdouble shift = merge->sum * inverse_count;
    return (struct groups){ merge->count, merge->pivot + shift,
                            merge->scatter + (merge->squares - merge->sum * shift) };
}

GI_INLINE void merge_down(const struct work *shared, const float *const *lines, int rows,
                          bool has_gaps)
{
    const struct work work = *shared; /* a copy that stores cannot change */
    gi_vdouble whole = splat(rows), whole_inverse = 1 / whole;
    for (ptrdiff_t x = 0; x < work.strip.length; x += GI_LANES) {
        struct merges merges[2];
        EACH_HALF(half)
        {
            gi_vdouble first = gi_vload_widened(lines[0] + x + half * GI_F64_LANES);
            merges[half] = (struct merges){ .count = has_gaps ? splat(0) : whole, .pivot = first };
        }
        for (int i = 0; i < rows; i++) {
            EACH_HALF(half)
            {
                gi_vdouble pixels = gi_vload_widened(lines[i] + x + half * GI_F64_LANES);
                take(&merges[half], (struct groups){ splat(1), pixels, splat(0) }, pixels == pixels,
                     has_gaps);
            }
        }
        EACH_HALF(half)
        {
            ptrdiff_t at = x + half * GI_F64_LANES;
            struct groups columns =
                merged(&merges[half], has_gaps ? 1 / merges[half].count : whole_inverse);
            gi_vstore_f64(work.counts + at, columns.count);
            gi_vstore_f64(work.means + at, columns.mean);
            gi_vstore_f64(work.scatters + at, columns.scatter);
        }
    }
}

GI_INLINE void merge_across(const struct work *shared, float *result, bool has_gaps)
{
    const struct work work = *shared;
    struct gi_size size = work.window->size;
    gi_vdouble rows = splat(size.height), whole_inverse = 1 / splat(size.width * size.height);
    for (ptrdiff_t x = 0; x < work.strip.width; x += GI_LANES) {
        struct merges merges[2] = { { .pivot = gi_vload_f64(work.means + x) },
                                    { .pivot = gi_vload_f64(work.means + x + GI_F64_LANES) } };
        for (ptrdiff_t column = x; column < x + size.width; column++) {
            EACH_HALF(half)
            {
                ptrdiff_t at = column + half * GI_F64_LANES;
                struct groups group = { has_gaps ? gi_vload_f64(work.counts + at) : rows,
                                        gi_vload_f64(work.means + at),
                                        gi_vload_f64(work.scatters + at) };
                take(&merges[half], group, group.count != 0, has_gaps);
            }
        }
        EACH_HALF(half)
        {
            gi_vdouble inverse_count = has_gaps ? 1 / merges[half].count : whole_inverse;
            gi_vstore_narrowed(
                result + x + half * GI_F64_LANES,
                gi_vsqrt_f64(merged(&merges[half], inverse_count).scatter * inverse_count));
        }
    }
}

static float *ring_line(const struct work *work, int y)
{
    return work->ring + (y - work->first_y) % work->window->size.height * work->pitch;
}

GI_INLINE void prefetch(const float *memory, int length)
{
    for (int x = 0; x < length; x += GI_CHUNK)
        GI_PREFETCH(memory + x);
}

static bool take_row(const void *context, int row, int y, const float *ahead)
{
    const struct work *work = context;
    gi_strip_read(&work->strip, y, ring_line(work, y));
    if (ahead)
        prefetch(ahead, work->strip.length);
    return row + 1 >= work->window->size.height;
}

static void merge_columns(const struct work *work, int top)
{
    const struct gi_strip *strip = &work->strip;
    const float *lines[GI_DEVIATION_MAX_SIZE];
    bool shrinks = strip->border == GI_BORDER_SHRINK;
    int first = shrinks ? GI_MAX(top, 0) : top, end = top + work->window->size.height;
    int rows = (shrinks ? GI_MIN(end, strip->in->height) : end) - first;
    lines[0] = ring_line(work, first);
    for (int i = 1; i < rows; i++)
        lines[i] = ring_line(work, first + i);

    if (work->window->nan == GI_NAN_PROPAGATE)
        merge_down(work, lines, rows, false);
    else
        merge_down(work, lines, rows, true);
    if (shrinks) {
        memset(work->counts, 0, strip->inside * sizeof(double));
        memset(work->counts + strip->after, 0, (strip->length - strip->after) * sizeof(double));
    }
}

static void finish_row(const void *context, int top, float *result, const float *ahead)
{
    const struct work *work = context;
    (void)ahead; /* the columns take long enough for this row to arrive */
    prefetch(result, work->strip.width);
    merge_columns(work, top);
    if (gi_deviation_is_whole(work->window))
        merge_across(work, result, false);
    else
        merge_across(work, result, true);
    gi_strip_keep_holes(&work->strip, work->window, top, result);
}

void GI_SIMD_NAME(gi_deviation)(const struct gi_call *call)
{
    const struct gi_window *window = call->args;
    struct gi_strips strips = gi_strips_plan(window->size, call->in[0].width);
    size_t pitch = strips.pitch;
    float *memory = call->temp.data;
    double *columns = (double *)(memory + pitch);
    struct work work = {
        .window = window,
        .first_y = call->out.rows.first - gi_window_lead(window, window->size.height),
        .pitch = pitch,
        .counts = columns,
        .means = columns + pitch,
        .scatters = columns + 2 * pitch,
        .ring = memory + GI_DEVIATION_LINES * pitch,
    };
    for (int x = 0; x < call->out.width; x += strips.width) {
        work.strip = gi_strip_at(call, strips, x, (float)window->fill, memory);
        gi_strip_walk(call, &work.strip, &work, take_row, finish_row);
    }
}

/* A block of rows at a time: the columns are weighed into lines, and the lines into the output.
 *
 * The columns go through a panel, a narrow copy whose rows are adjacent. It stays in the first
 * cache, whereas rows of the frame may all fall into one of its sets.
 *
 * Where pixels can be left out, each row has a line of values and a line of weights. Away from the
 * gaps the weights all have the same sum, which is computed only once. */
#include <assert.h>

#include "kernels/fma_simd.h"
#include "kernels/gaussian/gaussian.h"
#include "kernels/window/window_simd.h"

enum {
    PANEL_BYTES = GI_GAUSSIAN_PANEL_BYTES,
    PANEL_FLOATS = PANEL_BYTES / sizeof(float),
    PANEL_DOUBLES = PANEL_BYTES / sizeof(double),
    SUMS = GI_MIN(8, PANEL_FLOATS / GI_LANES), /* vectors in flight, to hide the latency of adds */
};

struct axis {
    const float *weights;
    int radius;
};

GI_INLINE gi_vfloat add_fused(gi_vfloat sum, float weight, gi_vfloat value)
{
    return gi_vfma(gi_vsplat(weight), value, sum);
}

GI_INLINE gi_vdouble add_unfused(gi_vdouble sum, double weight, gi_vdouble value)
{
    return sum + weight * value;
}

/* Weighs a panel's width of numbers, whose neighbours lie `stride` numbers apart. */
#define DEFINE_WEIGH(name, number, vector, load, store, add)                                   \
    GI_INLINE void name(struct axis axis, const number *centre, ptrdiff_t stride, number *out) \
    {                                                                                          \
        const ptrdiff_t lanes = sizeof(vector) / sizeof(number);                               \
        for (size_t done = 0; done < PANEL_BYTES; done += SUMS * sizeof(vector)) {             \
            vector sums[SUMS];                                                                 \
            _Pragma("GCC unroll 8") for (int j = 0; j < SUMS; j++) sums[j] = -(vector){ 0 };   \
            const number *low = centre - axis.radius * stride;                                 \
            const number *high = centre + axis.radius * stride;                                \
            for (int i = axis.radius; i > 0; i--, low += stride, high -= stride) {             \
                number weight = axis.weights[i];                                               \
                _Pragma("GCC unroll 8") for (int j = 0; j < SUMS; j++) sums[j] =               \
                    add(sums[j], weight, load(low + j * lanes) + load(high + j * lanes));      \
            }                                                                                  \
            number weight = axis.weights[0];                                                   \
            _Pragma("GCC unroll 8") for (int j = 0; j < SUMS; j++)                             \
                store(out + j * lanes, add(sums[j], weight, load(centre + j * lanes)));        \
            centre += SUMS * lanes;                                                            \
            out += SUMS * lanes;                                                               \
        }                                                                                      \
    }

DEFINE_WEIGH(weigh_floats, float, gi_vfloat, gi_vload, gi_vstore, add_fused)
DEFINE_WEIGH(weigh_doubles, double, gi_vdouble, gi_vload_f64, gi_vstore_f64, add_unfused)

enum part { VALUES, WEIGHTS };

struct work {
    const struct gi_window *window;
    const struct gi_plane *in, *out;
    struct axis across, down;
    bool leaves_out; /* numbers are then float64, and there are weights */
    ptrdiff_t number_bytes, line_bytes;
    char *panel, *lines; /* `lines` points at column 0 of the first */
    double outside[2];   /* by part: a column that lies outside; a float32 unless `leaves_out` */
    double whole_column, whole_window; /* the weights' sums where no pixel is left out */
};

static void *line_of(const struct work *work, int row, enum part part)
{
    return work->lines + row * work->line_bytes + part * (work->line_bytes / 2);
}

static void fill_doubles(double *to, int count, double value)
{
    for (int i = 0; i < count; i++)
        to[i] = value;
}

static void fill_outside(const struct work *work, enum part part, void *panel_row)
{
    float fill = part == VALUES ? (float)work->window->fill : 1;
    if (work->leaves_out)
        fill_doubles(panel_row, PANEL_DOUBLES, work->window->border == GI_BORDER_SHRINK ? 0 : fill);
    else
        for (int i = 0; i < PANEL_FLOATS; i += GI_LANES)
            gi_vstore((float *)panel_row + i, gi_vsplat(fill));
}

/* Returns the lanes in which it left a pixel out. */
GI_INLINE gi_vint widen_pixels(const float *pixels, int count, bool omits_nan, enum part part,
                               double *to)
{
    gi_vint any = { 0 };
    for (int i = 0; i < count; i += GI_LANES) {
        gi_vfloat value = gi_vload(pixels + i);
        gi_vint is_left_out = gi_visnan(value) & -(int)omits_nan;
        value = gi_vselect(is_left_out, gi_vsplat(0), part == VALUES ? value : gi_vsplat(1));
        gi_vstore_f64(to + i, gi_vwiden_half(value, 0));
        gi_vstore_f64(to + i + GI_F64_LANES, gi_vwiden_half(value, 1));
        any |= is_left_out;
    }
    return any;
}

/* Returns false only if no pixel is left out. Columns past the frame's width are undefined. */
static bool fill_panel(const struct work *work, enum part part, int x, int top, int rows)
{
    int count = GI_MIN(work->in->width - x, PANEL_BYTES / (int)work->number_bytes);
    bool omits_nan = work->window->nan != GI_NAN_PROPAGATE, is_shrunk = false;
    gi_vint left_out = { 0 };
    for (int i = 0; i < rows; i++) {
        const float *row = gi_window_row(work->window->border, work->in, top + i);
        void *to = work->panel + (ptrdiff_t)i * PANEL_BYTES;
        if (!row) {
            fill_outside(work, part, to);
            is_shrunk = work->window->border == GI_BORDER_SHRINK;
        } else if (work->leaves_out) {
            left_out |= widen_pixels(row + x, count, omits_nan, part, to);
        } else {
            for (int chunk = 0; chunk < count; chunk += GI_CHUNK)
                GI_EACH_VECTOR(at, chunk) gi_vstore((float *)to + at, gi_vload(row + x + at));
        }
    }
    return is_shrunk || gi_vany(left_out);
}

/* Weighs the panel's rows from `first` down. */
static void weigh_panel(const struct work *work, int first, void *out)
{
    const void *centre = work->panel + (ptrdiff_t)(first + work->down.radius) * PANEL_BYTES;
    if (work->leaves_out)
        weigh_doubles(work->down, centre, PANEL_DOUBLES, out);
    else
        weigh_floats(work->down, centre, PANEL_FLOATS, out);
}

/* The hardware prefetcher cannot track so many rows. */
static void prefetch_panel_row(const struct work *work, int x, int y)
{
    const float *row = gi_window_row(work->window->border, work->in, y);
    if (row && x < work->in->width)
        for (int i = 0; i < PANEL_FLOATS; i += GI_CHUNK)
            GI_PREFETCH(row + x + i);
}

static void weigh_columns(const struct work *work, int top, int rows)
{
    int step = PANEL_BYTES / (int)work->number_bytes, reach = 2 * work->down.radius;
    for (int x = 0; x < work->in->width; x += step) {
        bool has_gaps = fill_panel(work, VALUES, x, top, rows + reach);
        for (int i = 0; i < rows; i++) {
            prefetch_panel_row(work, x + step, top + reach + i);
            weigh_panel(work, i, (char *)line_of(work, i, VALUES) + x * work->number_bytes);
        }
        if (has_gaps)
            fill_panel(work, WEIGHTS, x, top, rows + reach);
        for (int i = 0; i < rows && work->leaves_out; i++) {
            double *weights = (double *)line_of(work, i, WEIGHTS) + x;
            if (has_gaps)
                weigh_panel(work, i, weights);
            else
                fill_doubles(weights, PANEL_DOUBLES, work->whole_column);
        }
    }
}

/* Adds a line's borders, and returns the line. */
GI_INLINE const void *extended_line(const struct work *work, int row, enum part part,
                                    ptrdiff_t bytes)
{
    char *line = line_of(work, row, part);
    const int starts[] = { -work->across.radius, work->in->width };
    for (int side = 0; side < 2; side++)
        for (int x = starts[side]; x < starts[side] + work->across.radius; x++) {
            int column = gi_border_position(work->window->border, x, work->in->width);
            memcpy(line + x * bytes,
                   column == GI_OUTSIDE ? (const char *)&work->outside[part]
                                        : line + column * bytes,
                   (size_t)bytes);
        }
    return line;
}

/* Each of these weighs a row's lines. `centre` is the column of the first result. */

static void finish_floats(const struct work *work, int row, int centre, float *result)
{
    const float *line = extended_line(work, row, VALUES, sizeof(float));
    int x = 0, width = work->out->width;
    for (; x + PANEL_FLOATS <= width; x += PANEL_FLOATS)
        weigh_floats(work->across, line + centre + x, 1, result + x);
    if (x == width)
        return;
    float last[PANEL_FLOATS];
    weigh_floats(work->across, line + centre + x, 1, last);
    memcpy(result + x, last, (size_t)(width - x) * sizeof(float));
}

/* Whether the windows around a panel's width of these weights have only whole columns. */
static bool are_whole(const struct work *work, const double *weights)
{
    if (weights[0] != work->whole_column) /* among many gaps, this saves the search */
        return false;
    gi_vlong differ = { 0 };
    int radius = work->across.radius, last = radius + PANEL_DOUBLES - GI_F64_LANES;
    for (int x = -radius; x < last; x += GI_F64_LANES)
        differ |= gi_vload_f64(weights + x) != work->whole_column;
    return !gi_vany((gi_vint)(differ | (gi_vload_f64(weights + last) != work->whole_column)));
}

static void finish_doubles(const struct work *work, int row, int centre, const float *own,
                           float *result)
{
    const double *values = extended_line(work, row, VALUES, sizeof(double));
    const double *weights = extended_line(work, row, WEIGHTS, sizeof(double));
    for (int x = 0; x < work->out->width; x += PANEL_DOUBLES) {
        double sums[PANEL_DOUBLES], divisors[PANEL_DOUBLES];
        weigh_doubles(work->across, values + centre + x, 1, sums);
        if (are_whole(work, weights + centre + x))
            fill_doubles(divisors, PANEL_DOUBLES, work->whole_window);
        else
            weigh_doubles(work->across, weights + centre + x, 1, divisors);
        for (int i = 0; i < GI_MIN(PANEL_DOUBLES, work->out->width - x); i += GI_F64_LANES)
            gi_vstore_narrowed(result + x + i, gi_vload_f64(sums + i) / gi_vload_f64(divisors + i));
    }
    if (work->window->nan == GI_NAN_OMIT)
        for (int x = 0; x < work->out->width; x += GI_LANES)
            gi_vstore(result + x, gi_vselect(gi_visnan(gi_vload(own + centre + x)),
                                             gi_vsplat(gi_nan()), gi_vload(result + x)));
}

/* What weigh_doubles makes of equal numbers. */
static double weigh_constant(struct axis axis, double value)
{
    double sum = -0.0;
    for (int i = axis.radius; i > 0; i--)
        sum += axis.weights[i] * (value + value);
    return sum + axis.weights[0] * value;
}

static struct work start(const struct gi_call *call)
{
    const struct gi_window *window = call->args;
    struct work work = {
        .window = window,
        .in = &call->in[0],
        .out = &call->out,
        .across = { gi_plane_row(&call->in[1], GI_GAUSSIAN_ACROSS), window->size.width / 2 },
        .down = { gi_plane_row(&call->in[1], GI_GAUSSIAN_DOWN), window->size.height / 2 },
        .leaves_out = gi_gaussian_leaves_out(window),
        .number_bytes = gi_gaussian_leaves_out(window) ? sizeof(double) : sizeof(float),
        .line_bytes = (ptrdiff_t)gi_gaussian_line_bytes(window, call->in[0].width),
        .panel = call->temp.data,
    };
    ptrdiff_t panel_rows =
        GI_MIN(call->out.rows.count, GI_GAUSSIAN_BLOCK_ROWS) + window->size.height;
    work.lines = work.panel + panel_rows * PANEL_BYTES +
                 GI_ROUND_UP(work.across.radius * work.number_bytes, GI_HOST_ALIGN);
    work.whole_column = weigh_constant(work.down, 1);
    work.whole_window = weigh_constant(work.across, work.whole_column);
    if (window->border == GI_BORDER_CONSTANT) {
        for (ptrdiff_t i = 0; i < window->size.height; i++)
            fill_outside(&work, VALUES, work.panel + i * PANEL_BYTES);
        weigh_panel(&work, 0, work.lines);
        memcpy(&work.outside[VALUES], work.lines, sizeof *work.outside);
        work.outside[WEIGHTS] = work.whole_column;
    }
    return work;
}

void GI_SIMD_NAME(gi_gaussian)(const struct gi_call *call)
{
    const struct work work = start(call);
    assert(work.in->width > 0);
    struct gi_size size = work.window->size;
    int centre = work.across.radius - gi_window_lead(work.window, size.width);
    int end = call->out.rows.first + call->out.rows.count;
    for (int y = call->out.rows.first; y < end; y += GI_GAUSSIAN_BLOCK_ROWS) {
        int rows = GI_MIN(end - y, GI_GAUSSIAN_BLOCK_ROWS);
        int top = y - gi_window_lead(work.window, size.height);
        weigh_columns(&work, top, rows);
        for (int i = 0; i < rows; i++) {
            float *result = gi_plane_row(work.out, y + i);
            if (work.leaves_out)
                finish_doubles(&work, i, centre, gi_plane_row(work.in, top + work.down.radius + i),
                               result);
            else
                finish_floats(&work, i, centre, result);
        }
    }
}

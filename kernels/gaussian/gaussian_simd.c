/* A block of rows at a time: the columns are weighed into lines, and the lines into the output.
 *
 * The columns go through a panel, a narrow copy whose rows are adjacent. It stays in the first
 * cache, whereas rows of the frame may all fall into one of its sets. */
#include <assert.h>

#include "kernels/fma_simd.h"
#include "kernels/gaussian/gaussian.h"
#include "kernels/window/window_simd.h"

enum {
    PANEL_BYTES = GI_GAUSSIAN_PANEL_BYTES,
    PANEL_FLOATS = PANEL_BYTES / sizeof(float),
    PANEL_PAIRS = PANEL_BYTES / (2 * sizeof(double)),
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

struct work {
    const struct gi_window *window;
    const struct gi_plane *in, *out;
    struct axis across, down;
    bool in_pairs; /* a pixel is carried as a float64 value and weight */
    ptrdiff_t cell, line_bytes;
    char *panel, *lines; /* `lines` points at column 0 of the first */
    double outside[2];   /* the cell of a column that lies outside */
};

static void fill_outside(const struct work *work, void *panel_row)
{
    float fill = (float)work->window->fill;
    bool is_left_out = work->window->border == GI_BORDER_SHRINK;
    double pair[2] = { is_left_out ? 0 : fill, is_left_out ? 0 : 1 };
    for (char *at = panel_row; at < (char *)panel_row + PANEL_BYTES; at += work->cell)
        memcpy(at, work->in_pairs ? (void *)pair : (void *)&fill, (size_t)work->cell);
}

static void copy_pairs(const float *restrict pixels, bool omits_nan, double *restrict pairs)
{
    float values[PANEL_PAIRS], weights[PANEL_PAIRS], both[2 * PANEL_PAIRS];
    for (int i = 0; i < PANEL_PAIRS; i += GI_LANES) {
        gi_vfloat value = gi_vload(pixels + i);
        gi_vint is_left_out = gi_visnan(value) & -(int)omits_nan;
        gi_vstore(values + i, gi_vselect(is_left_out, gi_vsplat(0), value));
        gi_vstore(weights + i, gi_vselect(is_left_out, gi_vsplat(0), gi_vsplat(1)));
    }
    for (ptrdiff_t i = 0; i < PANEL_PAIRS; i++) {
        both[2 * i] = values[i];
        both[2 * i + 1] = weights[i];
    }
    for (int i = 0; i < 2 * PANEL_PAIRS; i += GI_F64_LANES)
        gi_vstore_f64(pairs + i, gi_vload_widened(both + i));
}

/* Columns past the frame's width are undefined. */
static void fill_panel(const struct work *work, int x, int top, int rows)
{
    int count = GI_MIN(work->in->width - x, PANEL_FLOATS);
    for (int i = 0; i < rows; i++) {
        const float *row = gi_window_row(work->window->border, work->in, top + i);
        void *to = work->panel + (ptrdiff_t)i * PANEL_BYTES;
        if (!row) {
            fill_outside(work, to);
        } else if (work->in_pairs) {
            copy_pairs(row + x, work->window->nan != GI_NAN_PROPAGATE, to);
        } else {
            for (int chunk = 0; chunk < count; chunk += GI_CHUNK)
                GI_EACH_VECTOR(at, chunk) gi_vstore((float *)to + at, gi_vload(row + x + at));
        }
    }
}

/* Weighs the panel's rows from `first` down. */
static void weigh_panel(const struct work *work, int first, void *out)
{
    const void *centre = work->panel + (ptrdiff_t)(first + work->down.radius) * PANEL_BYTES;
    if (work->in_pairs)
        weigh_doubles(work->down, centre, PANEL_BYTES / sizeof(double), out);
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
    int step = PANEL_BYTES / (int)work->cell, reach = 2 * work->down.radius;
    for (int x = 0; x < work->in->width; x += step) {
        fill_panel(work, x, top, rows + reach);
        for (int i = 0; i < rows; i++) {
            prefetch_panel_row(work, x + step, top + reach + i);
            weigh_panel(work, i, work->lines + i * work->line_bytes + x * work->cell);
        }
    }
}

GI_INLINE void extend(const struct work *work, char *line, int from, ptrdiff_t cell)
{
    for (int x = from; x < from + work->across.radius; x++) {
        int column = gi_border_position(work->window->border, x, work->in->width);
        memcpy(line + x * cell,
               column == GI_OUTSIDE ? (const char *)work->outside : line + column * cell,
               (size_t)cell);
    }
}

/* Each of these weighs a line. `centre` is the column of the first result. */

static void finish_floats(const struct work *work, float *line, int centre, float *result)
{
    extend(work, (char *)line, -work->across.radius, sizeof(float));
    extend(work, (char *)line, work->in->width, sizeof(float));
    int x = 0, width = work->out->width;
    for (; x + PANEL_FLOATS <= width; x += PANEL_FLOATS)
        weigh_floats(work->across, line + centre + x, 1, result + x);
    if (x == width)
        return;
    float last[PANEL_FLOATS];
    weigh_floats(work->across, line + centre + x, 1, last);
    memcpy(result + x, last, (size_t)(width - x) * sizeof(float));
}

static void finish_pairs(const struct work *work, double *line, int centre, const float *own,
                         float *result)
{
    extend(work, (char *)line, -work->across.radius, 2 * sizeof(double));
    extend(work, (char *)line, work->in->width, 2 * sizeof(double));
    for (ptrdiff_t x = 0; x < work->out->width; x += PANEL_PAIRS) {
        double pairs[2 * PANEL_PAIRS];
        weigh_doubles(work->across, line + 2 * (centre + x), 2, pairs);
        for (ptrdiff_t i = 0; i < PANEL_PAIRS; i++)
            result[x + i] = (float)(pairs[2 * i] / pairs[2 * i + 1]);
    }
    if (work->window->nan == GI_NAN_OMIT)
        for (int x = 0; x < work->out->width; x += GI_LANES)
            gi_vstore(result + x, gi_vselect(gi_visnan(gi_vload(own + centre + x)),
                                             gi_vsplat(gi_nan()), gi_vload(result + x)));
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
        .in_pairs = gi_gaussian_leaves_out(window),
        .cell = gi_gaussian_cell_bytes(window),
        .line_bytes = (ptrdiff_t)gi_gaussian_line_bytes(window, call->in[0].width),
        .panel = call->temp.data,
    };
    ptrdiff_t panel_rows =
        GI_MIN(call->out.rows.count, GI_GAUSSIAN_BLOCK_ROWS) + window->size.height;
    work.lines = work.panel + panel_rows * PANEL_BYTES +
                 GI_ROUND_UP(work.across.radius * work.cell, GI_HOST_ALIGN);
    if (window->border == GI_BORDER_CONSTANT || window->border == GI_BORDER_SHRINK) {
        for (ptrdiff_t i = 0; i < window->size.height; i++)
            fill_outside(&work, work.panel + i * PANEL_BYTES);
        weigh_panel(&work, 0, work.lines);
        memcpy(work.outside, work.lines, sizeof work.outside);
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
            void *line = work.lines + i * work.line_bytes;
            float *result = gi_plane_row(work.out, y + i);
            if (work.in_pairs)
                finish_pairs(&work, line, centre, gi_plane_row(work.in, top + work.down.radius + i),
                             result);
            else
                finish_floats(&work, line, centre, result);
        }
    }
}

/* Combines small square windows in one pass from input to output.
 *
 * The caches set their speed, so nothing goes through working space: the columns are combined as
 * they are loaded, each one's neighbours come from shuffles, and several rows share the loads. */
#ifndef GI_KERNELS_WINDOW_SQUARE_SIMD_H
#define GI_KERNELS_WINDOW_SQUARE_SIMD_H

#include <float.h>

#include "kernels/fma_simd.h"
#include "kernels/window/blocks_simd.h"

enum {
    GI_SQUARE_MAX_SIZE = GI_MIN(7, GI_LANES + 1), /* a window reaches one vector to either side */
    GI_SQUARE_ROWS = GI_LANES == 16 ? 4 : 2,      /* of results at once, as the registers allow */
    GI_SQUARE_AHEAD = 96,                         /* floats to prefetch ahead, in each row */
};

#define GI_EACH_SQUARE_ROW(i) _Pragma("GCC unroll 4") for (int i = GI_SQUARE_ROWS; i-- > 0;)

/* The lanes of `low` from `by` on, and then the first of `high`. */
GI_INLINE gi_vfloat gi_vshift(gi_vfloat low, gi_vfloat high, int by)
{
#ifdef __clang__
    gi_vfloat shifted = low;
#pragma unroll
    for (int i = 0; i < GI_LANES; i++)
        shifted[i] = i + by < GI_LANES ? low[i + by] : high[i + by - GI_LANES];
    return shifted;
#elif defined(__AVX512F__) /* gcc 12 would permute, which overwrites an operand */
#define GI_SHIFT_CASE(n) \
    case n:              \
        return (gi_vfloat)_mm512_alignr_epi32((__m512i)high, (__m512i)low, n)
    switch (by) {
        GI_SHIFT_CASE(1);
        GI_SHIFT_CASE(2);
        GI_SHIFT_CASE(GI_LANES - 2);
        GI_SHIFT_CASE(GI_LANES - 1);
    }
    return __builtin_shuffle(low, high, gi_vlanes() + by);
#else
    return __builtin_shuffle(low, high, gi_vlanes() + by);
#endif
}

/* A few output rows. If fewer remain, the missing ones point at the last row, which is stored last
 * and so overwrites them. */
struct gi_square {
    /* NULL for a constant row outside the frame */
    const float *row[GI_SQUARE_MAX_SIZE + GI_SQUARE_ROWS - 1];
    float *result[GI_SQUARE_ROWS];
    int border, in_width, out_width;
    float outside, divisor, reciprocal;
};

/* The combined columns of two vectors in a row, for each result. */
struct gi_columns {
    gi_vfloat before[GI_SQUARE_ROWS], here[GI_SQUARE_ROWS];
    gi_vfloat total; /* of all results so far: finite only if each is */
};

/* The lanes from..to-1 of each row's pixels at `x`, wherever they lie. */
static void gi_square_gather(const struct gi_square *square, int rows, int x, int from, int to,
                             gi_vfloat *taps)
{
    for (int i = 0; i < rows; i++)
        taps[i] = gi_vsplat(square->outside);
    for (int lane = from; lane < to; lane++) {
        int column = gi_border_position(square->border, x + lane, square->in_width);
        for (int i = 0; i < rows && column != GI_OUTSIDE; i++)
            if (square->row[i])
                taps[i] =
                    gi_vselect(gi_vlanes() == lane, gi_vsplat(square->row[i][column]), taps[i]);
    }
}

/* The pixels at x, of which only those that some window reaches need be right. */
GI_INLINE struct gi_taps gi_square_edge(const struct gi_square *square, int size, int lead, int x)
{
    int rows = size + GI_SQUARE_ROWS - 1;
    if (square->row[0] && square->row[rows - 1] && x >= 0 && x + GI_LANES <= square->in_width)
        return gi_load_taps(square->row, rows, x);
    struct gi_taps taps;
    gi_square_gather(square, rows, x, GI_MAX(-lead - x, 0),
                     GI_MIN(square->out_width + size - 1 - lead - x, GI_LANES), taps.at);
    return taps;
}

/* The quotient, correctly rounded, in a third of a division's time: see quick_quotient() in
 * boxcar_cuda.cu. That leaves out denormal means, but they too come out right unless one can lie
 * halfway between two floats while the reciprocal is inexact, which takes an area of 36. */
GI_INLINE gi_vfloat gi_square_divide(const struct gi_square *square, gi_vfloat sum, int size)
{
    if (!GI_HAS_FMA || size == 6)
        return sum / square->divisor;
    gi_vfloat reciprocal = gi_vsplat(square->reciprocal), guess = sum * reciprocal;
    gi_vfloat excess = gi_vfma(guess, gi_vsplat(square->divisor), -sum);
    /* The excess of an Inf is NaN, for which any number will do. */
    return gi_vfma(-gi_vlesser_or_second(excess, gi_vsplat(FLT_MAX)), reciprocal, guess);
}

/* Stores the results at x, given the pixels of the next vector, and moves on to that. */
GI_INLINE void gi_square_step(const struct gi_square *square, struct gi_columns *columns,
                              struct gi_taps next, ptrdiff_t x, int size, int lead)
{
    gi_vfloat total = gi_vsplat(-0.0f);
    GI_EACH_SQUARE_ROW(row)
    {
        gi_vfloat before = columns->before[row], here = columns->here[row];
        gi_vfloat after = gi_take_blocks(next.at + row, size, NULL);
        struct gi_taps taps = { 0 };
#pragma GCC unroll 16
        for (int i = 0; i < size; i++)
            taps.at[i] = i < lead ? gi_vshift(before, here, GI_LANES + i - lead)
                                  : gi_vshift(here, after, i - lead);
        gi_vfloat result = gi_square_divide(square, gi_take_blocks(taps.at, size, NULL), size);
        gi_vstore(square->result[row] + x, result);
        total += result;
        columns->before[row] = here;
        columns->here[row] = after;
    }
    columns->total += total;
}

/* A constant `lead` lets the loads line up with the stores. Returns the total of the results. */
GI_INLINE gi_vfloat gi_square_rows(const struct gi_square *shared, int size, int lead)
{
    const struct gi_square square = *shared; /* a copy that stores cannot change */
    int rows = size + GI_SQUARE_ROWS - 1;
    bool has_all_rows = square.row[0] && square.row[rows - 1];
    ptrdiff_t direct = has_all_rows ? GI_MIN(square.in_width - GI_LANES, square.out_width) : 0,
              x = 0;
    struct gi_taps before = gi_square_edge(shared, size, lead, -GI_LANES),
                   here = gi_square_edge(shared, size, lead, 0);
    struct gi_columns columns = { 0 };
    GI_EACH_SQUARE_ROW(i)
    {
        columns.before[i] = gi_take_blocks(before.at + i, size, NULL);
        columns.here[i] = gi_take_blocks(here.at + i, size, NULL);
    }
    for (; x + GI_CHUNK <= direct; x += GI_CHUNK) {
#pragma GCC unroll 16
        for (int i = 0; i < rows; i++)
            __builtin_prefetch(square.row[i] + x + GI_SQUARE_AHEAD);
        GI_EACH_SQUARE_ROW(i)
        __builtin_prefetch(square.result[i] + x + GI_SQUARE_AHEAD);
        GI_EACH_VECTOR(at, x)
        gi_square_step(&square, &columns, gi_load_taps(square.row, rows, at + GI_LANES), at, size,
                       lead);
    }
    for (; x < square.out_width; x += GI_LANES)
        gi_square_step(&square, &columns, gi_square_edge(shared, size, lead, (int)x + GI_LANES), x,
                       size, lead);
    return columns.total;
}

static inline bool gi_square_fits(const struct gi_window *window)
{
    return window->size.width == window->size.height && window->size.width <= GI_SQUARE_MAX_SIZE;
}

#define GI_SQUARE_CASE(size)                                  \
    case size:                                                \
        if (size <= GI_SQUARE_MAX_SIZE && lead)               \
            total += gi_square_rows(&square, size, size / 2); \
        else if (size <= GI_SQUARE_MAX_SIZE)                  \
            total += gi_square_rows(&square, size, 0);        \
        break

/* `outside` is the value outside the frame, for the borders constant and shrink. Each result is
 * divided by `divisor`, which is 1 or the area of the window. */
static inline void gi_square_run(const struct gi_call *call, float outside, float divisor)
{
    const struct gi_window *window = call->args;
    const struct gi_plane *in = &call->in[0], *out = &call->out;
    int size = window->size.width, lead = gi_window_lead(window, size);
    int last = out->rows.first + out->rows.count - 1;
    struct gi_square square = { .border = window->border,
                                .in_width = in->width,
                                .out_width = out->width,
                                .outside = outside,
                                .divisor = divisor,
                                .reciprocal = 1 / divisor };
    gi_vfloat total = { 0 };
    for (int y = out->rows.first; y <= last; y += GI_SQUARE_ROWS) {
        for (int i = 0; i < size + GI_SQUARE_ROWS - 1; i++)
            square.row[i] =
                gi_window_row(window->border, in, GI_MIN(y + i, last + size - 1) - lead);
        for (int i = 0; i < GI_SQUARE_ROWS; i++)
            square.result[i] = gi_plane_row(out, GI_MIN(y + i, last));
        switch (size) {
            GI_SQUARE_CASE(1);
            GI_SQUARE_CASE(2);
            GI_SQUARE_CASE(3);
            GI_SQUARE_CASE(4);
            GI_SQUARE_CASE(5);
            GI_SQUARE_CASE(6);
            GI_SQUARE_CASE(7);
        }
    }
    if (call->is_finite)
        *call->is_finite = !gi_vany(gi_visnan(total * 0));
}

#endif

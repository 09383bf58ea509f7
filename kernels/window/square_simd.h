/* Combines small square windows in one pass from input to output.
 *
 * Memory sets their speed, so nothing goes through working space: the columns are combined as they
 * are loaded, and each one's neighbours come from shuffles. */
#ifndef GI_KERNELS_WINDOW_SQUARE_SIMD_H
#define GI_KERNELS_WINDOW_SQUARE_SIMD_H

#include "kernels/window/blocks_simd.h"

enum {
    GI_SQUARE_MAX_SIZE = GI_MIN(7, GI_LANES + 1), /* a window reaches one vector to either side */
    GI_SQUARE_AHEAD = 768, /* floats to prefetch ahead: enough to cover the latency of memory */
};

/* The lanes of `low` from `by` on, and then the first of `high`. */
GI_INLINE gi_vfloat gi_vshift(gi_vfloat low, gi_vfloat high, int by)
{
#ifdef __clang__
    gi_vfloat shifted = low;
#pragma unroll
    for (int i = 0; i < GI_LANES; i++)
        shifted[i] = i + by < GI_LANES ? low[i + by] : high[i + by - GI_LANES];
    return shifted;
#else
    return __builtin_shuffle(low, high, gi_vlanes() + by);
#endif
}

/* The work on one output row. */
struct gi_square {
    const float *row[GI_SQUARE_MAX_SIZE]; /* NULL where the border takes it from nowhere */
    float *result;
    int border, in_width, out_width;
    float outside, divisor;
};

/* The combined columns of three vectors in a row. */
struct gi_columns {
    gi_vfloat before, here, after;
};

/* The lanes from..to-1 of each row's pixels at `x`, wherever they lie. */
static struct gi_taps gi_square_gather(const struct gi_square *square, int size, int x, int from,
                                       int to)
{
    struct gi_taps taps = { 0 };
    for (int lane = from; lane < to; lane++) {
        int column = gi_border_position(square->border, x + lane, square->in_width);
        for (int i = 0; i < size; i++) {
            bool is_outside = column == GI_OUTSIDE || !square->row[i];
            gi_vfloat pixel = gi_vsplat(is_outside ? square->outside : square->row[i][column]);
            taps.at[i] = gi_vselect(gi_vlanes() == lane, pixel, taps.at[i]);
        }
    }
    return taps;
}

/* Combines the columns at x, of which only those that some window reaches need be right. */
GI_INLINE gi_vfloat gi_square_edge(const struct gi_square *square, int size, int lead, int x)
{
    bool is_inside =
        square->row[0] && square->row[size - 1] && x >= 0 && x + GI_LANES <= square->in_width;
    int from = GI_MAX(-lead - x, 0), to = GI_MIN(square->out_width + size - 1 - lead - x, GI_LANES);
    struct gi_taps taps = is_inside ? gi_load_taps(square->row, size, x)
                                    : gi_square_gather(square, size, x, from, to);
    return gi_take_blocks(taps.at, size, NULL);
}

/* Moves on by one vector, and gives the windows of the pixels that are now `here`. */
GI_INLINE gi_vfloat gi_square_step(struct gi_columns *columns, gi_vfloat next, int size, int lead)
{
    *columns = (struct gi_columns){ columns->here, columns->after, next };
    struct gi_taps taps = { 0 };
#pragma GCC unroll 16
    for (int i = 0; i < size; i++)
        taps.at[i] = i < lead ? gi_vshift(columns->before, columns->here, GI_LANES + i - lead)
                              : gi_vshift(columns->here, columns->after, i - lead);
    return gi_take_blocks(taps.at, size, NULL);
}

/* A constant `lead` lets the loads line up with the stores. */
GI_INLINE void gi_square_row(const struct gi_square *shared, int size, int lead)
{
    const struct gi_square square = *shared; /* a copy that stores cannot change */
    bool has_all_rows = square.row[0] && square.row[size - 1];
    ptrdiff_t direct = has_all_rows ? GI_MIN(square.in_width - GI_LANES, square.out_width) : 0,
              x = 0;
    struct gi_columns columns = { .here = gi_square_edge(shared, size, lead, -GI_LANES),
                                  .after = gi_square_edge(shared, size, lead, 0) };
    for (; x + GI_CHUNK <= direct; x += GI_CHUNK) {
        GI_PREFETCH(square.row[size - 1] + x + GI_SQUARE_AHEAD);
        GI_PREFETCH(square.result + x + GI_SQUARE_AHEAD);
        GI_EACH_VECTOR(at, x)
        {
            struct gi_taps taps = gi_load_taps(square.row, size, at + GI_LANES);
            gi_vfloat next = gi_take_blocks(taps.at, size, NULL);
            gi_vstore(square.result + at,
                      gi_square_step(&columns, next, size, lead) / square.divisor);
        }
    }
    for (; x < square.out_width; x += GI_LANES) {
        gi_vfloat next = gi_square_edge(shared, size, lead, (int)x + GI_LANES);
        gi_vstore(square.result + x, gi_square_step(&columns, next, size, lead) / square.divisor);
    }
}

static inline bool gi_square_fits(const struct gi_window *window)
{
    return window->size.width == window->size.height && window->size.width <= GI_SQUARE_MAX_SIZE;
}

#define GI_SQUARE_CASE(size)                        \
    case size:                                      \
        if (size <= GI_SQUARE_MAX_SIZE && lead)     \
            gi_square_row(&square, size, size / 2); \
        else if (size <= GI_SQUARE_MAX_SIZE)        \
            gi_square_row(&square, size, 0);        \
        break

/* `outside` stands for pixels that the border takes from nowhere. Divides each result. */
static inline void gi_square_run(const struct gi_call *call, float outside, float divisor)
{
    const struct gi_window *window = call->args;
    const struct gi_plane *in = &call->in[0], *out = &call->out;
    int size = window->size.width, lead = gi_window_lead(window, size);
    struct gi_square square = { .border = window->border,
                                .in_width = in->width,
                                .out_width = out->width,
                                .outside = outside,
                                .divisor = divisor };
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        for (int i = 0; i < size; i++)
            square.row[i] = gi_window_row(window->border, in, y - lead + i);
        square.result = gi_plane_row(out, y);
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
}

#endif

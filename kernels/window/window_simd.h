/* Reads a strip's lines with their borders, so that no filter's loops need to know of edges. */
#ifndef GI_KERNELS_WINDOW_WINDOW_SIMD_H
#define GI_KERNELS_WINDOW_WINDOW_SIMD_H

#include "kernels/simd.h"
#include "kernels/window/strips.h"

/* The vectors of the chunk that starts at `start`. */
#define GI_EACH_VECTOR(x, start)                                                        \
    _Pragma("GCC unroll 4") for (ptrdiff_t x = (start), x##_left = GI_CHUNK / GI_LANES; \
                                 x##_left--; x += GI_LANES)

/* Prefetches into L2, which can have more misses in flight than L1. */
#define GI_PREFETCH(address) __builtin_prefetch(address, 0, 2)

struct gi_strip {
    const struct gi_plane *in;
    int border;
    float outside;     /* the value outside the frame, for constant and shrink */
    int x, width;      /* its output columns */
    int left, length;  /* its lines' input columns, which may run off the frame */
    int inside, after; /* line positions inside..after-1 lie in the frame */
    int *columns;      /* for other positions, the column to read, or GI_OUTSIDE */
};

/* `columns` is memory for one line, which the strip keeps using. */
static inline struct gi_strip gi_strip_at(const struct gi_call *call, struct gi_strips strips,
                                          int x, float outside, void *columns)
{
    const struct gi_window *window = call->args;
    struct gi_strip strip = { .in = &call->in[0],
                              .border = window->border,
                              .outside = outside,
                              .x = x,
                              .width = GI_MIN(strips.width, call->out.width - x),
                              .left = x - gi_window_lead(window, window->size.width),
                              .columns = columns };
    strip.length = strip.width + window->size.width - 1;
    strip.inside = GI_MAX(-strip.left, 0);
    strip.after = GI_MIN(strip.in->width - strip.left, strip.length);
    for (int i = 0; i < strip.length; i++)
        strip.columns[i] = gi_border_position(strip.border, strip.left + i, strip.in->width);
    return strip;
}

/* The input row to read for row y, or NULL for a constant row outside the frame. */
static inline const float *gi_window_row(int border, const struct gi_plane *in, int y)
{
    int row = gi_border_row(border, in, y);
    return row == GI_OUTSIDE ? NULL : gi_plane_row(in, in->rows.first + row);
}

/* Where the strip's pixels of row y start, to prefetch them; NULL if there are none. */
static inline const float *gi_strip_pixels(const struct gi_strip *strip, int y)
{
    const float *row = gi_window_row(strip->border, strip->in, y);
    return row ? row + strip->left + strip->inside : NULL;
}

static inline void gi_strip_read_border(const struct gi_strip *strip, const float *row,
                                        float *restrict line, int from, int to)
{
    for (int i = from; i < to; i++)
        line[i] = strip->columns[i] == GI_OUTSIDE ? strip->outside : row[strip->columns[i]];
}

/* Copies row y, which may be outside the frame. Floats past the end of the line are undefined. */
static inline void gi_strip_read(const struct gi_strip *strip, int y, float *restrict line)
{
    const float *row = gi_window_row(strip->border, strip->in, y);
    if (!row) {
        for (int i = 0; i < strip->length; i += GI_LANES)
            gi_vstore(line + i, gi_vsplat(strip->outside));
        return;
    }
    const float *from = row + strip->left + strip->inside;
    float *to = line + strip->inside;
    for (int chunk = 0, count = strip->after - strip->inside; chunk < count; chunk += GI_CHUNK) {
        /* A ring's line has left the first cache. This also keeps gcc from calling memmove. */
        __builtin_prefetch(to + chunk + (ptrdiff_t)8 * GI_CHUNK, 1);
        GI_EACH_VECTOR(i, chunk) gi_vstore(to + i, gi_vload(from + i));
    }
    gi_strip_read_border(strip, row, line, 0, strip->inside);
    gi_strip_read_border(strip, row, line, strip->after, strip->length);
}

#endif

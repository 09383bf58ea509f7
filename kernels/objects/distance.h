/* The exact Euclidean distance to the nearest zero pixel.
 *
 * The frame is cut into strips of rows. For each column of a strip, one word marks its zeros, and
 * two more give the nearest rows with a zero above and below the strip. From these any row gets its
 * vertical distances g, and then each pixel x takes the least (x - i)^2 + g[i]^2 over the row. */
#ifndef GI_KERNELS_OBJECTS_DISTANCE_H
#define GI_KERNELS_OBJECTS_DISTANCE_H

#include <math.h>

#include "kernels/objects/launch.h"

GI_BEGIN_C

enum {
    GI_STRIP_ROWS = 24,     /* so that a word is exact as a float, whose exponent is its top bit */
    GI_NO_ZERO = 1 << 24,   /* the vertical distance in a column without zeros; beyond any frame */
    GI_DISTANCE_PAD = 128,  /* columns on either side of a row of the host's working space */
    GI_SHARED_WIDTH = 6000, /* the widest row whose working space fits in a GPU's shared memory */
};

/* Planes of int32, with a row for each strip. Each kernel takes them first, in this order. */
struct gi_strips {
    struct gi_plane zeros, above, below;
};

/* Last plane: the image. Its rows are strips. */
GI_DECLARE_KERNEL(gi_mark_zeros);
/* Fills in `above` and `below` for the whole frame, and is launched on one row. */
GI_DECLARE_KERNEL(gi_link_strips);
/* Writes `out`, as an ordinary kernel does. */
GI_DECLARE_KERNEL(gi_distance_rows);

struct gi_strips gi_take_strips(struct gi_scratch *scratch, struct gi_shape shape);
/* `out` may be `in`. */
void gi_find_distances(struct gi_frame_call *frame, const struct gi_strips *strips,
                       struct gi_plane in, struct gi_plane out);

/* One row from its vertical distances, by the lower envelope of their parabolas, in linear time.
 * `columns` is working space for `width` numbers. */
void gi_distances_by_envelope(const int32_t *vertical, int width, int32_t *columns, float *out);

GI_SHARED int32_t *gi_strip_row(const struct gi_call *call, int plane, int strip)
{
    return (int32_t *)gi_plane_row(&call->in[plane], strip);
}

GI_SHARED int gi_lowest_bit(int32_t word)
{
    return (int)(gi_float_bits((float)(word & -word)) >> 23) - 127;
}

GI_SHARED int gi_highest_bit(int32_t word)
{
    return (int)(gi_float_bits((float)word) >> 23) - 127;
}

GI_SHARED void gi_mark_zeros_at(const struct gi_call *call, int x, int strip)
{
    int top = strip * GI_STRIP_ROWS, last = call->out.height - 1;
    int32_t word = 0;
    for (int i = 0; i < GI_STRIP_ROWS; i++) { /* a fixed count lets a GPU overlap the loads */
        float value = ((const float *)gi_plane_row(&call->in[3], GI_MIN(top + i, last)))[x];
        word |= ((top + i <= last) & (value == 0)) << i;
    }
    gi_strip_row(call, 0, strip)[x] = word;
}

GI_SHARED int32_t gi_last_zero(int32_t word, int strip, int32_t otherwise)
{
    return word ? strip * GI_STRIP_ROWS + gi_highest_bit(word) : otherwise;
}

GI_SHARED int32_t gi_first_zero(int32_t word, int strip, int32_t otherwise)
{
    return word ? strip * GI_STRIP_ROWS + gi_lowest_bit(word) : otherwise;
}

GI_SHARED int32_t gi_vertical_distance(const struct gi_call *call, int x, int y)
{
    int strip = y / GI_STRIP_ROWS, bit = y % GI_STRIP_ROWS;
    int32_t word = gi_strip_row(call, 0, strip)[x];
    int32_t up = y - gi_last_zero(word & ((2 << bit) - 1), strip, gi_strip_row(call, 1, strip)[x]);
    int32_t down = gi_first_zero(word & -(1 << bit), strip, gi_strip_row(call, 2, strip)[x]) - y;
    return GI_MIN(GI_MIN(up, down), GI_NO_ZERO);
}

GI_SHARED int64_t gi_squared_distance(const int32_t *vertical, int x, int column)
{
    return (int64_t)(x - column) * (x - column) + (int64_t)vertical[column] * vertical[column];
}

/* Both roots round alike where float32 holds the square. */
GI_SHARED float gi_distance_from_square(int64_t square)
{
    if (square <= 1 << 24)
        return sqrtf((float)(int32_t)square);
    return square < (int64_t)GI_NO_ZERO * GI_NO_ZERO ? (float)sqrt((double)square) : INFINITY;
}

GI_END_C

#endif

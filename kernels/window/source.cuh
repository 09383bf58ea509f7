/* How CUDA window filters read: quads of pixels at any position, with the border applied. */
#ifndef GI_KERNELS_WINDOW_SOURCE_CUH
#define GI_KERNELS_WINDOW_SOURCE_CUH

#include "kernels/reads.cuh"
#include "kernels/window/window.h"

/* A type that derives from this may have its own substitutes() and substitute(). */
struct gi_source {
    gi_plane plane;
    int border;    /* enum gi_border */
    float outside; /* the value outside the frame for constant and shrink; never substituted */
    int last_row;  /* the last that a window covers; a tile may reach further */

    /* For filters that leave NaN out: what replaces a NaN, and whether the rest count as 1. */
    bool replaces_nan, counts;
    float nan_value;

    __device__ bool substitutes() const
    {
        return replaces_nan;
    }

    __host__ __device__ float substitute(float pixel) const
    {
        if (!replaces_nan)
            return pixel;
        float kept = counts ? 1.0f : pixel;
        return pixel != pixel ? nan_value : kept;
    }

    __device__ float4 substitute(float4 quad) const
    {
        return make_float4(substitute(quad.x), substitute(quad.y), substitute(quad.z),
                           substitute(quad.w));
    }

    /* Whether the plane holds all of the rectangle. */
    __device__ bool holds(int x, int y, int width, int height) const
    {
        return x >= 0 && x + width <= plane.width && y >= plane.rows.first &&
               y + height <= plane.rows.first + plane.rows.count;
    }
};

/* The call's input with the window's border, and its pixels as they are. */
static inline gi_source gi_window_source(const gi_call *call, const gi_window *window)
{
    int height = window->size.height;
    gi_source source = {};
    source.plane = call->in[0];
    source.border = window->border;
    source.outside = (float)window->fill;
    source.last_row =
        call->out.rows.first + call->out.rows.count + height - 2 - gi_window_lead(window, height);
    return source;
}

/* The quad at x (a multiple of 4), clamped to the held rows above `bottom`. It has no branch, so
 * many reads can be in flight. gi_border_quad then corrects the quads that were clamped. */
template <class Reads>
__device__ float4 gi_nearest_quad(const gi_source &source, int x, int y, int bottom)
{
    const gi_plane &plane = source.plane;
    int last_row = min(bottom - plane.rows.first, plane.rows.count - 1);
    return Reads(plane).quad_at(max(min(x, plane.width - 1), 0) >> 2,
                                max(min(y - plane.rows.first, last_row), 0));
}

template <class Reads, class Source>
__device__ float gi_border_pixel(const Source &source, int x, int row)
{
    int column = gi_border_position(source.border, x, source.plane.width);
    if (column == GI_OUTSIDE)
        return source.outside;
    return source.substitute(gi_pixel_at(Reads(source.plane), column, row));
}

/* The quad at any x that is a multiple of 4, in any row from the first window's top down. */
template <class Reads, class Source>
__device__ __noinline__ float4 gi_border_quad(const Source &source, int x, int y)
{
    int row = gi_border_row(source.border, &source.plane, min(y, source.last_row));
    if (row == GI_OUTSIDE)
        return make_float4(source.outside, source.outside, source.outside, source.outside);
    if (x >= 0 && x + 4 <= source.plane.width)
        return source.substitute(Reads(source.plane).quad_at(x >> 2, row));
    return make_float4(
        gi_border_pixel<Reads>(source, x, row), gi_border_pixel<Reads>(source, x + 1, row),
        gi_border_pixel<Reads>(source, x + 2, row), gi_border_pixel<Reads>(source, x + 3, row));
}

/* A block of THREADS reads `count` quads from (left, top) on. They form rows of ACROSS quads, or
 * one row if that is 0. Each thread has BATCH reads in flight. Quad number index + ahead goes to
 * put(index, ahead, quad), where `ahead` is a constant multiple of THREADS that folds into an
 * address. */
template <class Reads, int ACROSS, int THREADS, int BATCH, class Source, class Put>
__device__ void gi_read_tile(const Source &source, int left, int top, unsigned count, Put put)
{
    constexpr unsigned across = ACROSS ? ACROSS : 1u << 31;
    static_assert(!ACROSS || THREADS % across == 0);
    auto right_by = [](unsigned index) { return 4 * (int)(index % across); };
    auto down_by = [](unsigned index) { return (int)(index / across); };
    int right = left + right_by(count - 1), bottom = top + down_by(count - 1);

#pragma unroll 1
    for (unsigned index = threadIdx.x; index < count; index += BATCH * THREADS) {
        int x = left + right_by(index), y = top + down_by(index);
        float4 quads[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            quads[i] = gi_nearest_quad<Reads>(source, min(x + right_by(i * THREADS), right),
                                              y + down_by(i * THREADS), bottom);
        if (source.substitutes()) {
#pragma unroll
            for (int i = 0; i < BATCH; i++)
                quads[i] = source.substitute(quads[i]);
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            if (index + i * THREADS < count)
                put(index, i * THREADS, quads[i]);
    }

    if (source.holds(left, top, right + 4 - left, bottom + 1 - top))
        return;
    for (unsigned index = threadIdx.x; index < count; index += THREADS) {
        int x = left + right_by(index), y = top + down_by(index);
        if (!source.holds(x, y, 4, 1))
            put(index, 0, gi_border_quad<Reads>(source, x, y));
    }
}

#endif

/* The boxcar on a GPU: kernels/window/reduce.cuh makes the sums, and this file finishes them. */
#include "kernels/boxcar/boxcar.h"

#include <math.h>

#include "kernels/window/reduce.cuh"

struct boxcar_add {
    static __host__ __device__ float identity()
    {
        return -0.0f;
    }

    static __host__ __device__ float combine(float earlier, float later)
    {
        return earlier + later;
    }
};

/* sum / area, correctly rounded, for a whole area below 2^20 and a sum that divides_quickly().
 *
 * With u the last place of the quotient, the guess is within 2u, so the excess is exact, and the
 * corrected value is within 2^-23 u before it is rounded. A normal quotient is never halfway
 * between two floats, and is at least u / (2 area) > 2^-21 u from there, so both round alike. */
static __device__ float quick_quotient(float sum, float area, float reciprocal)
{
    float guess = sum * reciprocal;
    float excess = fmaf(guess, area, -sum);
    return fmaf(-excess, reciprocal, guess);
}

/* All but Inf, and sums whose mean may be denormal. Zeros keep their sign, and NaN stays NaN. */
static __device__ bool divides_quickly(float sum)
{
    return !((fabsf(sum) < 0x1p-100f) & (sum != 0)) & (fabsf(sum) != INFINITY);
}

/* How many of the `size` positions from `first` lie within `length`. */
static __device__ int overlap(int first, int size, int length)
{
    return min(first + size, length) - max(first, 0);
}

struct boxcar_sink {
    using source = gi_source;
    enum finish { SUM, MEAN, SHRUNK_MEAN, COUNTED }; /* COUNTED: `out` holds the pixels used */

    gi_plane out;
    finish how;
    float area, reciprocal;
    gi_plane in;
    gi_boxcar_args args;

    static boxcar_sink plain(const gi_plane &plane)
    {
        boxcar_sink sink = {};
        sink.out = plane;
        sink.how = SUM;
        return sink;
    }

    __device__ void put(int x, int y, float4 sums) const
    {
        float4 *target = (float4 *)gi_plane_row(&out, y) + (x >> 2);
        if (how == SUM)
            *target = sums;
        else if ((how == MEAN) & divides_quickly(sums.x) & divides_quickly(sums.y) &
                 divides_quickly(sums.z) & divides_quickly(sums.w))
            *target = make_float4(
                quick_quotient(sums.x, area, reciprocal), quick_quotient(sums.y, area, reciprocal),
                quick_quotient(sums.z, area, reciprocal), quick_quotient(sums.w, area, reciprocal));
        else
            put_slowly(x, y, sums, target);
    }

    __device__ __noinline__ void put_slowly(int x, int y, float4 sums, float4 *target) const
    {
        float4 used = how == COUNTED ? *target
                                     : make_float4(inside(x, y), inside(x + 1, y), inside(x + 2, y),
                                                   inside(x + 3, y));
        *target = make_float4(result(x, y, sums.x, used.x), result(x + 1, y, sums.y, used.y),
                              result(x + 2, y, sums.z, used.z), result(x + 3, y, sums.w, used.w));
    }

    /* The pixels of a window, where only the border leaves any out. */
    __device__ float inside(int x, int y) const
    {
        if (how == MEAN)
            return area;
        gi_size size = args.window.size;
        return overlap(x - gi_window_lead(&args.window, size.width), size.width, in.width) *
               overlap(y - gi_window_lead(&args.window, size.height), size.height, in.height);
    }

    __device__ float result(int x, int y, float sum, float used) const
    {
        if (used == 0 || gi_window_keeps_hole(&args.window, &in, x, y))
            return NAN;
        return args.normalize ? sum / used : sum;
    }
};

static boxcar_sink::finish finish_of(const gi_boxcar_args *args)
{
    if (args->window.nan != GI_NAN_PROPAGATE)
        return boxcar_sink::COUNTED;
    if (!args->normalize)
        return boxcar_sink::SUM;
    return args->window.border == GI_BORDER_SHRINK ? boxcar_sink::SHRUNK_MEAN : boxcar_sink::MEAN;
}

void gi_boxcar_cuda(const gi_call *call)
{
    const gi_boxcar_args *args = (const gi_boxcar_args *)call->args;
    const gi_window *window = &args->window;
    float area = (float)(window->size.width * window->size.height);
    boxcar_sink sink = { call->out, finish_of(args), area, 1 / area, call->in[0], *args };

    /* Counts stay below 2^24, so a boxcar of ones gives them exactly. */
    if (sink.how == boxcar_sink::COUNTED)
        gi_reduce_windows<boxcar_add>(call, window,
                                      gi_reduce_source<boxcar_add>(call, window, true),
                                      boxcar_sink::plain(call->out));
    gi_reduce_windows<boxcar_add>(call, window, gi_reduce_source<boxcar_add>(call, window, false),
                                  sink);
}

gi_size gi_boxcar_device_temp(const gi_boxcar_args *args, gi_size in, int out_rows)
{
    return gi_reduce_temp(args->window.size, in, out_rows);
}

/* The minimum and maximum on a GPU: a window reduction that finds the least key. */
#include "kernels/extremes/extremes.h"

#include "kernels/extremes/keys.h"
#include "kernels/window/reduce.cuh"

struct least_key {
    static __host__ __device__ float identity()
    {
        return gi_float_from_bits(GI_LAST_KEY);
    }

    static __host__ __device__ float combine(float earlier, float later)
    {
        return gi_float_from_bits(min((int)gi_float_bits(earlier), (int)gi_float_bits(later)));
    }
};

struct key_source : gi_source {
    gi_keying keying;

    __device__ bool substitutes() const
    {
        return true;
    }

    __device__ float substitute(float pixel) const
    {
        return gi_key_of(keying, pixel);
    }

    __device__ float4 substitute(float4 quad) const
    {
        return make_float4(substitute(quad.x), substitute(quad.y), substitute(quad.z),
                           substitute(quad.w));
    }
};

/* Stores pixels rather than keys even between launches: a texture read may alter NaN bits. */
struct pixel_sink {
    using source = key_source;

    gi_plane out;
    gi_keying keying;
    bool keeps_holes;
    gi_plane in;
    gi_window window;

    pixel_sink plain(const gi_plane &plane) const
    {
        return { plane, keying, false, {}, {} };
    }

    __device__ void put(int x, int y, float4 keys) const
    {
        float4 *target = (float4 *)gi_plane_row(&out, y) + (x >> 2);
        *target = make_float4(gi_pixel_of(keying, keys.x), gi_pixel_of(keying, keys.y),
                              gi_pixel_of(keying, keys.z), gi_pixel_of(keying, keys.w));
        if (keeps_holes)
            put_holes(x, y, (float *)target);
    }

    __device__ __noinline__ void put_holes(int x, int y, float *target) const
    {
        for (int i = 0; i < 4; i++)
            if (gi_window_keeps_hole(&window, &in, x + i, y))
                target[i] = gi_nan();
    }
};

static void run(const gi_call *call, bool is_maximum)
{
    const gi_window *window = (const gi_window *)call->args;
    gi_keying keying = gi_keying_for(window, is_maximum);
    key_source source = { gi_window_source(call, window), keying };
    source.outside = gi_key_of(keying, gi_extremes_outside(window, keying));
    pixel_sink sink = { call->out, keying, window->nan == GI_NAN_OMIT, call->in[0], *window };
    gi_reduce_windows<least_key>(call, window, source, sink);
}

void gi_minimum_cuda(const gi_call *call)
{
    run(call, false);
}

void gi_maximum_cuda(const gi_call *call)
{
    run(call, true);
}

gi_size gi_extremes_device_temp(const gi_window *window, gi_size in, int out_rows)
{
    return gi_reduce_temp(window->size, in, out_rows);
}

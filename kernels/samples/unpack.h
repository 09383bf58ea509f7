/* Turns a file's rows into one plane. in[0] holds the rows, channels interleaved, unaligned. */
#ifndef GI_KERNELS_SAMPLES_UNPACK_H
#define GI_KERNELS_SAMPLES_UNPACK_H

#include "kernels/kernel.h"
#include "kernels/samples/value.h"

GI_BEGIN_C

struct gi_unpack_args {
    enum gi_sample_type type;
    int channels;      /* in the rows */
    int first_channel; /* which of them the call's channel 0 is */
    struct gi_nodata nodata;
    bool wide; /* gives float64; only float64 samples keep more than float32's precision */
};

/* For args without and with `wide`. */
extern const struct gi_kernel gi_unpack_kernel, gi_unpack_wide_kernel;
GI_DECLARE_PATHS(gi_unpack);

/* Between float32 and float64 planes, with the args beside them. */
extern const struct gi_kernel gi_widen_kernel, gi_narrow_kernel;
extern const struct gi_unpack_args gi_widen_args, gi_narrow_args;

GI_SHARED void gi_unpack_pixel(const struct gi_unpack_args *args, const void *samples, int channel,
                               int x, void *result)
{
    size_t at = (size_t)x * (size_t)args->channels;
    if (args->channels > 1)
        at += (size_t)(args->first_channel + channel);
    bool hole = gi_sample_is_nodata(samples, at, args->type, args->nodata);
    float value = hole ? gi_nan() : gi_sample_float(samples, at, args->type);
    if (!args->wide)
        ((float *)result)[x] = value;
    else if (args->type == GI_FLOAT64 && !hole)
        ((double *)result)[x] = ((const double *)samples)[at];
    else
        ((double *)result)[x] = value;
}

GI_END_C

#endif

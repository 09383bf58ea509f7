/* Turns a file's rows into one plane. in[0] holds the rows, channels interleaved, unaligned.
 * With `counts`, counts[0] rises above 0 if some integer had to be rounded. */
#ifndef GI_KERNELS_SAMPLES_UNPACK_H
#define GI_KERNELS_SAMPLES_UNPACK_H

#include "kernels/kernel.h"
#include "kernels/samples/scale.h"

GI_BEGIN_C

struct gi_unpack_args {
    enum gi_sample_type type;
    int channels;      /* in the rows */
    int first_channel; /* which of them the call's channel 0 is */
    struct gi_nodata nodata;
    bool f64;   /* gives float64; only float64 and scaled samples skip float32 on the way */
    bool exact; /* with `f64`: integers skip it too */
    const struct gi_scale *scales; /* NULL, or one for each of `channels`; in host memory */
};

/* For args without and with `f64`. */
extern const struct gi_kernel gi_unpack_kernel, gi_unpack_f64_kernel;
GI_DECLARE_PATHS(gi_unpack);
/* On the host: sets counts[0] if a sample of row y had to be rounded. */
void gi_unpack_note_rounding(const struct gi_call *call, int y);
/* The reference for row y of a call with `scales`. */
void gi_unpack_scaled_row(const struct gi_call *call, int y);

/* Between float32 and float64 planes, with the args beside them. */
extern const struct gi_kernel gi_widen_kernel, gi_narrow_kernel;
extern const struct gi_unpack_args gi_widen_args, gi_narrow_args;

GI_SHARED bool gi_unpack_may_round(enum gi_sample_type type)
{
    return type == GI_UINT32 || type == GI_INT32 || type == GI_UINT64 || type == GI_INT64;
}

GI_SHARED size_t gi_unpack_index(const struct gi_unpack_args *args, int channel, int x)
{
    size_t at = (size_t)x * (size_t)args->channels;
    return args->channels > 1 ? at + (size_t)(args->first_channel + channel) : at;
}

/* For a type that may round: whether the sample is no hole, and has too many significant bits. */
GI_SHARED bool gi_unpack_rounds(const struct gi_unpack_args *args, const void *samples, int channel,
                                int x)
{
    size_t at = gi_unpack_index(args, channel, x);
    uint64_t bits = args->type == GI_UINT32  ? ((const uint32_t *)samples)[at]
                    : args->type == GI_INT32 ? (uint64_t)((const int32_t *)samples)[at]
                                             : ((const uint64_t *)samples)[at];
    uint64_t size = args->type != GI_UINT64 && bits >> 63 ? 0 - bits : bits;
    bool is_long = (size & (0 - size)) - 1 < size >> (args->exact ? 53 : 24);
    return is_long && !gi_sample_is_nodata(samples, at, args->type, args->nodata);
}

GI_SHARED void gi_unpack_pixel(const struct gi_unpack_args *args, const void *samples, int channel,
                               int x, void *result)
{
    size_t at = gi_unpack_index(args, channel, x);
    bool hole = gi_sample_is_nodata(samples, at, args->type, args->nodata);
    float value = hole ? gi_nan() : gi_sample_float(samples, at, args->type);
    if (!args->f64)
        ((float *)result)[x] = value;
    else if (args->type == GI_FLOAT64 && !hole)
        ((double *)result)[x] = ((const double *)samples)[at];
    else if (args->exact && gi_unpack_may_round(args->type) && !hole)
        ((double *)result)[x] = gi_sample_double(samples, at, args->type);
    else
        ((double *)result)[x] = value;
}

static inline struct gi_scale gi_unpack_scale(const struct gi_unpack_args *args, int channel)
{
    return args->scales[gi_unpack_index(args, channel, 0)];
}

/* For args with `scales`. Returns true if an integer was only offset, and then had to be rounded.
 */
GI_SHARED bool gi_unpack_scaled_pixel(const struct gi_unpack_args *args, struct gi_scale scale,
                                      const void *samples, int channel, int x, void *result)
{
    size_t at = gi_unpack_index(args, channel, x);
    double value = gi_sample_scaled(samples, at, args->type, scale);
    bool hole = gi_sample_is_nodata(samples, at, args->type, args->nodata) | (value != value);
    if (args->f64) {
        ((double *)result)[x] = hole ? gi_nan() : value;
        return false;
    }
    ((float *)result)[x] = hole ? gi_nan() : (float)value;
    return !hole && scale.factor == 1 && fabs(value) > 0x1p24 && (float)value != value;
}

GI_END_C

#endif

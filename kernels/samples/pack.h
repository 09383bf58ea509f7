/* Converts one plane into its channel of a file's rows, and counts events worth a warning. `out`
 * holds the rows, with channels interleaved and unaligned; nothing past them is written. On the
 * host, a single float32 channel may be packed in place. */
#ifndef GI_KERNELS_SAMPLES_PACK_H
#define GI_KERNELS_SAMPLES_PACK_H

#include "kernels/kernel.h"
#include "kernels/samples/value.h"

GI_BEGIN_C

/* Places in the call's `counts`. */
enum gi_pack_count {
    GI_PACKED_NAN,
    GI_PACKED_INF,          /* written as Inf */
    GI_PACKED_CLIPPED,      /* past the type's range */
    GI_PACKED_AS_NODATA,    /* valid, but equal to the nodata value */
    GI_PACKED_FRACTION,     /* integer types: rounded */
    GI_PACKED_OUTSIDE_UNIT, /* integer types: outside -1..1 */
    GI_PACK_COUNTS,
};

struct gi_pack_args {
    enum gi_sample_type type;
    int channels;
    bool f64; /* the plane is float64 */
    bool has_nodata;
    double nodata;      /* not NaN, and a value of the type */
    bool avoids_nodata; /* integer types: a valid sample is not rounded or stretched onto it */
    double min, max;    /* of an integer type */
    bool stretch;       /* low..high goes onto min..max; if low equals high, all goes to min */
    double low, high;
};

/* For args without and with `f64`. */
extern const struct gi_kernel gi_pack_kernel, gi_pack_f64_kernel;
GI_DECLARE_PATHS(gi_pack);

/* Adding this and taking it off rounds to nearest even, for anything near an integer type. */
#define GI_ROUNDING_BIAS 0x1.8p52

GI_SHARED unsigned gi_pack_float(const struct gi_pack_args *args, double value, void *samples,
                                 size_t at)
{
    bool hole = value != value, was_finite = fabs(value) < INFINITY;
    if (hole && args->has_nodata)
        value = args->nodata;
    if (args->type == GI_FLOAT64) {
        uint64_t bits = 0x7ff8000000000000;
        if (value == value)
            memcpy(&bits, &value, sizeof bits);
        ((uint64_t *)samples)[at] = bits;
    } else if (args->type == GI_FLOAT32) {
        ((uint32_t *)samples)[at] =
            value == value ? gi_float_bits((float)value) : GI_CANONICAL_NAN_BITS;
    } else {
        uint16_t half = gi_half_from_float((float)value);
        ((uint16_t *)samples)[at] = half;
        value = gi_half_to_float(half);
    }
    if (hole)
        return 1u << GI_PACKED_NAN;
    bool infinite = fabs(value) == INFINITY;
    return (unsigned)infinite << GI_PACKED_INF |
           (unsigned)(infinite && was_finite) << GI_PACKED_CLIPPED |
           (unsigned)(args->has_nodata && value == args->nodata) << GI_PACKED_AS_NODATA;
}

/* `value` lies within the type. */
GI_SHARED void gi_store_integer(void *samples, size_t at, size_t bytes, int64_t value)
{
    if (bytes == 1)
        ((uint8_t *)samples)[at] = (uint8_t)value;
    else if (bytes == 2)
        ((uint16_t *)samples)[at] = (uint16_t)value;
    else
        ((uint32_t *)samples)[at] = (uint32_t)value;
}

GI_SHARED unsigned gi_pack_integer(const struct gi_pack_args *args, double value, void *samples,
                                   size_t at)
{
    size_t bytes = gi_sample_bytes(args->type);
    if (value != value) {
        gi_store_integer(samples, at, bytes, args->has_nodata ? (int64_t)args->nodata : 0);
        return 1u << GI_PACKED_NAN;
    }
    if (args->stretch && args->high > args->low)
        value =
            (value - args->low) / (args->high - args->low) * (args->max - args->min) + args->min;
    else if (args->stretch)
        value = value > args->high ? args->max : args->min;
    double rounded = (value + GI_ROUNDING_BIAS) - GI_ROUNDING_BIAS;
    double clamped = rounded < args->min ? args->min : rounded > args->max ? args->max : rounded;
    bool is_clipped = clamped != rounded;
    if (args->avoids_nodata && clamped == args->nodata && (args->stretch || value != clamped))
        clamped += clamped == args->min || (value > clamped && clamped != args->max) ? 1 : -1;
    gi_store_integer(samples, at, bytes, (int64_t)clamped);
    return (unsigned)is_clipped << GI_PACKED_CLIPPED |
           (unsigned)(args->has_nodata && clamped == args->nodata) << GI_PACKED_AS_NODATA |
           (unsigned)(rounded != value) << GI_PACKED_FRACTION |
           (unsigned)(value < -1 || value > 1) << GI_PACKED_OUTSIDE_UNIT;
}

/* Returns a bit for each count that the pixel adds to. */
GI_SHARED unsigned gi_pack_pixel(const struct gi_pack_args *args, double value, void *samples,
                                 int channel, int x)
{
    size_t at = (size_t)x * (size_t)args->channels + (size_t)channel;
    bool is_float =
        args->type == GI_FLOAT32 || args->type == GI_FLOAT16 || args->type == GI_FLOAT64;
    return is_float ? gi_pack_float(args, value, samples, at)
                    : gi_pack_integer(args, value, samples, at);
}

static inline void gi_pack_tally(uint64_t *counts, unsigned events)
{
    for (int i = 0; events; i++, events >>= 1)
        counts[i] += events & 1;
}

/* Adds the holes and infinities among samples that are copied rather than packed. `nodata` may be
 * NaN for none. */
void gi_count_special_samples(const void *samples, size_t bytes, enum gi_sample_type type,
                              double nodata, uint64_t *counts);

/* The reference, for pixels x = from.. of row y. */
void gi_pack_row_from(const struct gi_call *call, int y, int from);

GI_END_C

#endif

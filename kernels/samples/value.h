/* One stored sample as a number, and back: the same source for host and device. */
#ifndef GI_KERNELS_SAMPLES_VALUE_H
#define GI_KERNELS_SAMPLES_VALUE_H

#include <math.h>

#include "kernels/samples/type.h"

/* gi_sample_traits has the same, but this folds to a constant, and works on a device. */
GI_SHARED size_t gi_sample_bytes(enum gi_sample_type type)
{
    if (type == GI_UINT8 || type == GI_INT8)
        return 1;
    if (type == GI_UINT16 || type == GI_INT16 || type == GI_FLOAT16)
        return 2;
    return type == GI_FLOAT64 || type == GI_UINT64 || type == GI_INT64 ? 8 : 4;
}

GI_SHARED float gi_half_to_float(uint16_t half)
{
    uint32_t sign = (uint32_t)(half & 0x8000) << 16, rest = (uint32_t)(half & 0x7fff) << 13;
    if ((half & 0x7c00) == 0x7c00)
        return gi_float_from_bits(sign | 0x7f800000 | rest);
    /* Scaling by the difference of the exponent biases is exact, for denormals too. */
    return gi_float_from_bits(sign | gi_float_bits(gi_float_from_bits(rest) * 0x1p112f));
}

/* Rounds to nearest even. Past the largest half comes Inf, and every NaN gives 0x7e00. */
GI_SHARED uint16_t gi_half_from_float(float value)
{
    uint32_t bits = gi_float_bits(value) & 0x7fffffff;
    uint32_t sign = (gi_float_bits(value) >> 16) & 0x8000;
    if (bits > 0x7f800000)
        return 0x7e00;
    if (bits >= 0x47800000)
        return (uint16_t)(sign | 0x7c00);
    if (bits < 0x38800000) /* adding 0.5 rounds to the step of a denormal half, 2^-24 */
        return (uint16_t)(sign | (gi_float_bits(gi_float_from_bits(bits) + 0.5f) - 0x3f000000));
    return (uint16_t)(sign | ((bits - 0x38000000 + 0xfff + ((bits >> 13) & 1)) >> 13));
}

/* Sample `at`, exactly, except that 64-bit integers round. */
GI_SHARED double gi_sample_double(const void *samples, size_t at, enum gi_sample_type type)
{
    switch (type) {
    case GI_FLOAT32:
        return ((const float *)samples)[at];
    case GI_FLOAT16:
        return gi_half_to_float(((const uint16_t *)samples)[at]);
    case GI_FLOAT64:
        return ((const double *)samples)[at];
    case GI_UINT8:
        return ((const uint8_t *)samples)[at];
    case GI_UINT16:
        return ((const uint16_t *)samples)[at];
    case GI_INT16:
        return ((const int16_t *)samples)[at];
    case GI_UINT32:
        return ((const uint32_t *)samples)[at];
    case GI_INT32:
        return ((const int32_t *)samples)[at];
    case GI_INT8:
        return ((const int8_t *)samples)[at];
    case GI_UINT64:
        return (double)((const uint64_t *)samples)[at];
    default:
        return (double)((const int64_t *)samples)[at];
    }
}

/* Sample `at` as the nearest float32. Through a double, 64-bit integers would round twice, and gcc
 * would convert the others twice. */
GI_SHARED float gi_sample_float(const void *samples, size_t at, enum gi_sample_type type)
{
    switch (type) {
    case GI_UINT8:
        return (float)((const uint8_t *)samples)[at];
    case GI_UINT16:
        return (float)((const uint16_t *)samples)[at];
    case GI_INT16:
        return (float)((const int16_t *)samples)[at];
    case GI_INT32:
        return (float)((const int32_t *)samples)[at];
    case GI_UINT64:
        return (float)((const uint64_t *)samples)[at];
    case GI_INT64:
        return (float)((const int64_t *)samples)[at];
    default:
        return (float)gi_sample_double(samples, at, type);
    }
}

/* The stored sample value that marks a missing pixel (a hole). */
struct gi_nodata {
    bool matches;     /* false if there is none, or if the type cannot hold it */
    uint64_t bits;    /* the sample, zero-extended */
    double low, high; /* float32 and float64 match from one to the other */
};

GI_SHARED bool gi_sample_is_nodata(const void *samples, size_t at, enum gi_sample_type type,
                                   struct gi_nodata nodata)
{
    if (!nodata.matches)
        return false;
    if (type == GI_UINT64 || type == GI_INT64)
        return ((const uint64_t *)samples)[at] == nodata.bits;
    if (type == GI_FLOAT32) {
        float value = ((const float *)samples)[at];
        return (value >= (float)nodata.low) & (value <= (float)nodata.high);
    }
    if (type == GI_FLOAT64) {
        double value = ((const double *)samples)[at];
        return (value >= nodata.low) & (value <= nodata.high);
    }
    if (type == GI_FLOAT16)
        return gi_sample_double(samples, at, type) == gi_half_to_float((uint16_t)nodata.bits);
    if (type == GI_UINT8 || type == GI_INT8)
        return ((const uint8_t *)samples)[at] == nodata.bits;
    if (type == GI_UINT16 || type == GI_INT16)
        return ((const uint16_t *)samples)[at] == nodata.bits;
    return ((const uint32_t *)samples)[at] == nodata.bits;
}

GI_BEGIN_C
/* A float type takes the value rounded to it, an integer type only a value that it holds. NaN needs
 * no marker. A value that is no float32 may have been printed with too few digits, so in a float
 * type it also matches its neighbours, as in GDAL. */
struct gi_nodata gi_nodata_for(double value, enum gi_sample_type type);
double gi_nodata_value(struct gi_nodata nodata, enum gi_sample_type type);
GI_END_C

#endif

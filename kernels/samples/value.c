#include "kernels/samples/value.h"

#include <float.h>

/* The largest float32 and float64 are common markers, and often printed with five or six digits. */
static double largest_near(double size)
{
    if (fabs(size / FLT_MAX - 1) < 1e-5)
        return FLT_MAX;
    return size / DBL_MAX > 1 - 1e-5 ? DBL_MAX : size;
}

static void set_limits(struct gi_nodata *nodata, double value, enum gi_sample_type type)
{
    double size = fabs(value), largest = largest_near(size), low = size, high = size;
    if ((float)value != value) {
        const double tolerance = 4 * FLT_EPSILON; /* GDAL's */
        low = fmin(size * (1 - tolerance), largest);
        high = fmax(fmin(size * (1 + tolerance), DBL_MAX), largest);
    }
    if (largest == FLT_MAX && (type == GI_FLOAT32 || high < FLT_MAX))
        high = FLT_MAX;
    nodata->low = value < 0 ? -high : low;
    nodata->high = value < 0 ? -low : high;
}

static struct gi_nodata float_nodata(double value, enum gi_sample_type type)
{
    uint64_t bits;
    if (type == GI_FLOAT64)
        memcpy(&bits, &value, sizeof bits);
    else if (type == GI_FLOAT32)
        bits = gi_float_bits((float)value);
    else
        bits = gi_half_from_float((float)value);
    struct gi_nodata nodata = { .matches = true, .bits = bits };
    set_limits(&nodata, value, type);
    return nodata;
}

struct gi_nodata gi_nodata_for(double value, enum gi_sample_type type)
{
    const struct gi_sample_traits *traits = &gi_sample_traits[type];
    if (isnan(value))
        return (struct gi_nodata){ 0 };
    if (traits->is_float)
        return float_nodata(value, type);
    if (value != floor(value) || value < traits->min || value > traits->max)
        return (struct gi_nodata){ 0 };
    /* The largest 64-bit integers round up to a double that they cannot hold. */
    if (traits->bytes == 8 && value == traits->max)
        return (struct gi_nodata){ .matches = true,
                                   .bits = type == GI_UINT64 ? UINT64_MAX : INT64_MAX };
    uint64_t bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    return (struct gi_nodata){ .matches = true,
                               .bits = bits & (UINT64_MAX >> (64 - 8 * traits->bytes)) };
}

double gi_nodata_value(struct gi_nodata nodata, enum gi_sample_type type)
{
    switch (type) {
    case GI_FLOAT32:
        return gi_float_from_bits((uint32_t)nodata.bits);
    case GI_FLOAT16:
        return gi_half_to_float((uint16_t)nodata.bits);
    case GI_FLOAT64: {
        double value;
        memcpy(&value, &nodata.bits, sizeof value);
        return value;
    }
    default: {
        const struct gi_sample_traits *traits = &gi_sample_traits[type];
        double value = (double)nodata.bits;
        return value > traits->max ? value - ldexp(1, 8 * traits->bytes) : value;
    }
    }
}

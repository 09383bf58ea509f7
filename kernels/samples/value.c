#include "kernels/samples/value.h"

static struct gi_nodata float_nodata(double value, enum gi_sample_type type)
{
    uint64_t bits;
    if (type == GI_FLOAT64)
        memcpy(&bits, &value, sizeof bits);
    else if (type == GI_FLOAT32)
        bits = gi_float_bits((float)value);
    else
        bits = gi_half_from_float((float)value);
    return (struct gi_nodata){ true, bits };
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
        return (struct gi_nodata){ true, type == GI_UINT64 ? UINT64_MAX : INT64_MAX };
    uint64_t bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    return (struct gi_nodata){ true, bits & (UINT64_MAX >> (64 - 8 * traits->bytes)) };
}

/* How a stored sample becomes a measurement. */
#ifndef GI_KERNELS_SAMPLES_SCALE_H
#define GI_KERNELS_SAMPLES_SCALE_H

#include "kernels/samples/value.h"

/* Gives sample * factor + offset, in float64 and without fusing. */
struct gi_scale {
    double factor, offset;
    int64_t power; /* of the sample: 1, or 2 where a file stores square roots */
};

GI_SHARED struct gi_scale gi_scale_of(double factor, double offset)
{
    struct gi_scale scale = { factor, offset, 1 };
    return scale;
}

GI_SHARED bool gi_scales_equal(struct gi_scale a, struct gi_scale b)
{
    return a.factor == b.factor && a.offset == b.offset && a.power == b.power;
}

GI_SHARED double gi_sample_scaled(const void *samples, size_t at, enum gi_sample_type type,
                                  struct gi_scale scale)
{
    /* FITS stores uint64 so. Through a double, small values would all become 0. */
    if (type == GI_INT64 && scale.factor == 1 && scale.offset == 0x1p63)
        return (double)(((const uint64_t *)samples)[at] ^ 1ull << 63);
    double value = gi_sample_double(samples, at, type);
    return (scale.power == 2 ? value * value : value) * scale.factor + scale.offset;
}

#endif

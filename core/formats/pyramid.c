#include "core/formats/pyramid.h"

#include "kernels/samples/value.h"
#include "kernels/simd.h"

GI_INLINE void store(void *samples, size_t at, enum gi_sample_type type, double value)
{
    /* Adding 1.5 * 2^52 rounds to even without a call. */
    bool is_float = type == GI_FLOAT16 || type == GI_FLOAT32 || type == GI_FLOAT64;
    int64_t whole =
        is_float || gi_sample_bytes(type) == 8 ? 0 : (int64_t)(value + 0x1.8p52 - 0x1.8p52);
    if (type == GI_FLOAT64)
        ((double *)samples)[at] = isnan(value) ? (double)gi_nan() : value;
    else if (type == GI_FLOAT32)
        ((float *)samples)[at] = isnan(value) ? gi_nan() : (float)value;
    else if (type == GI_INT64)
        ((int64_t *)samples)[at] = value < 0x1p63 ? (int64_t)rint(value) : INT64_MAX;
    else if (type == GI_UINT64)
        ((uint64_t *)samples)[at] = value < 0x1p64 ? (uint64_t)rint(value) : UINT64_MAX;
    else if (gi_sample_bytes(type) == 2)
        ((uint16_t *)samples)[at] = is_float ? gi_half_from_float((float)value) : (uint16_t)whole;
    else if (gi_sample_bytes(type) == 4)
        ((uint32_t *)samples)[at] = (uint32_t)whole;
    else
        ((uint8_t *)samples)[at] = (uint8_t)whole;
}

GI_INLINE void halve(enum gi_sample_type type, struct gi_nodata nodata, struct gi_shape shape,
                     const void *rows, void *half)
{
    size_t channels = (size_t)shape.channels, pitch = (size_t)shape.width * channels, out = 0;
    double empty = nodata.matches ? gi_nodata_value(nodata, type) : (double)NAN;
    for (int y = 0; y < shape.height; y += 2)
        for (int x = 0; x < shape.width; x += 2)
            for (size_t channel = 0; channel < channels; channel++) {
                double sum = 0, count = 0, last = empty;
#pragma GCC unroll 4
                for (int i = 0; i < 4; i++) {
                    size_t at =
                        (size_t)(y + i / 2) * pitch + (size_t)(x + i % 2) * channels + channel;
                    if (x + i % 2 == shape.width || y + i / 2 == shape.height ||
                        gi_sample_is_nodata(rows, at, type, nodata))
                        continue;
                    double value = gi_sample_double(rows, at, type);
                    sum += isnan(value) ? 0 : value;
                    count += !isnan(value);
                    last = isnan(value) ? last : value;
                }
                store(half, out, type, count == 4 ? sum / 4 : count > 0 ? sum / count : empty);
                if (gi_sample_is_nodata(half, out, type, nodata))
                    store(half, out, type, last);
                out++;
            }
}

void gi_halve_rows(const struct gi_layout *layout, struct gi_shape shape, const void *rows,
                   void *half)
{
    struct gi_nodata nodata =
        gi_nodata_for(layout->has_nodata ? layout->nodata : NAN, layout->type);
    if (layout->type == GI_FLOAT32)
        halve(GI_FLOAT32, nodata, shape, rows, half);
    else if (layout->type == GI_UINT16)
        halve(GI_UINT16, nodata, shape, rows, half);
    else
        halve(layout->type, nodata, shape, rows, half);
}

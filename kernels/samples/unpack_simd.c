#include "kernels/samples/unpack.h"
#include "kernels/simd.h"

/* With the type a constant, the switches fold away, and a block of fixed length vectorises. */
GI_INLINE void unpack_row(enum gi_sample_type type, int channels, bool marks_holes,
                          struct gi_unpack_args args, int channel, const void *restrict samples,
                          float *restrict result, int width)
{
    enum { BLOCK = 64 };
    args.type = type;
    args.channels = channels;
    args.nodata.matches = marks_holes;
    args.f64 = false;
    int x = 0;
    for (; x + BLOCK <= width; x += BLOCK) {
        const char *block =
            (const char *)samples + (size_t)x * (size_t)channels * gi_sample_bytes(type);
        for (int i = 0; i < BLOCK; i++)
            gi_unpack_pixel(&args, block, channel, i, result + x);
    }
    for (; x < width; x++)
        gi_unpack_pixel(&args, samples, channel, x, result);
}

/* For a linear scale. */
GI_INLINE void unpack_scaled_row(enum gi_sample_type type, int channels, bool marks_holes,
                                 struct gi_unpack_args args, int channel,
                                 const void *restrict samples, float *restrict result, int width)
{
    enum { BLOCK = 64 };
    struct gi_scale scale = gi_unpack_scale(&args, channel);
    scale.power = 1;
    args.type = type;
    args.channels = channels;
    args.nodata.matches = marks_holes;
    args.f64 = false;
    int x = 0;
    for (; x + BLOCK <= width; x += BLOCK) {
        const char *block =
            (const char *)samples + (size_t)x * (size_t)channels * gi_sample_bytes(type);
        for (int i = 0; i < BLOCK; i++)
            gi_unpack_scaled_pixel(&args, scale, block, channel, i, result + x);
    }
    for (; x < width; x++)
        gi_unpack_scaled_pixel(&args, scale, samples, channel, x, result);
}

/* Only then can an integer have been rounded. NaN, a hole, compares false. */
GI_INLINE bool has_large_values(const float *values, int width)
{
    enum { BLOCK = 64 };
    int large = 0, x = 0;
    for (; x + BLOCK <= width; x += BLOCK)
        for (int i = 0; i < BLOCK; i++)
            large |= fabsf(values[x + i]) >= 0x1p24f;
    for (; x < width; x++)
        large |= fabsf(values[x]) >= 0x1p24f;
    return large;
}

GI_INLINE void unpack_rows(enum gi_sample_type type, const struct gi_call *call)
{
    const struct gi_unpack_args *args = call->args;
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        const void *samples = gi_plane_row(&call->in[0], y);
        float *result = gi_plane_row(out, y);
        if (args->channels > 1)
            unpack_row(type, args->channels, args->nodata.matches, *args, call->channel, samples,
                       result, out->width);
        else if (args->nodata.matches)
            unpack_row(type, 1, true, *args, 0, samples, result, out->width);
        else
            unpack_row(type, 1, false, *args, 0, samples, result, out->width);
        if (gi_unpack_may_round(type) && call->counts && has_large_values(result, out->width))
            gi_unpack_note_rounding(call, y);
    }
}

GI_INLINE void unpack_scaled_rows(enum gi_sample_type type, const struct gi_call *call)
{
    const struct gi_unpack_args *args = call->args;
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        const void *samples = gi_plane_row(&call->in[0], y);
        float *result = gi_plane_row(out, y);
        if (args->channels > 1)
            unpack_scaled_row(type, args->channels, args->nodata.matches, *args, call->channel,
                              samples, result, out->width);
        else if (args->nodata.matches)
            unpack_scaled_row(type, 1, true, *args, 0, samples, result, out->width);
        else
            unpack_scaled_row(type, 1, false, *args, 0, samples, result, out->width);
        if (gi_unpack_may_round(type) && call->counts && has_large_values(result, out->width))
            gi_unpack_scaled_row(call, y);
    }
}

#define UNPACK_AS(type)                     \
    case type:                              \
        if (args->scales)                   \
            unpack_scaled_rows(type, call); \
        else                                \
            unpack_rows(type, call);        \
        return

/* Left to itself, gcc gives up inlining among this many loops, and calls out for each pixel. */
__attribute__((flatten)) void GI_SIMD_NAME(gi_unpack)(const struct gi_call *call)
{
    const struct gi_unpack_args *args = call->args;
    bool is_squared = args->scales && gi_unpack_scale(args, call->channel).power != 1;
    switch (args->f64 || is_squared ? GI_SAMPLE_TYPES : args->type) {
        UNPACK_AS(GI_UINT8);
        UNPACK_AS(GI_UINT16);
        UNPACK_AS(GI_INT16);
        UNPACK_AS(GI_UINT32);
        UNPACK_AS(GI_INT32);
        UNPACK_AS(GI_FLOAT16);
        UNPACK_AS(GI_FLOAT32);
        UNPACK_AS(GI_FLOAT64);
    default:
        gi_unpack_reference(call);
    }
}

/* Finds the greatest finite magnitude in a volume, and whether it has any NaN or Inf. */
#ifndef GI_KERNELS_FFT_PEAK_H
#define GI_KERNELS_FFT_PEAK_H

#include "kernels/fft/passes.h"

GI_BEGIN_C

struct gi_peak_args {
    int depth;
    size_t slice_stride; /* in[0] is the first slice */
    float least;         /* lesser samples count as this */
};

/* What row i of the output says of part i of the volume's rows. */
struct gi_peak {
    float magnitude;
    int32_t has_holes;
};

extern const struct gi_kernel gi_peak_kernel;
GI_DECLARE_PATHS(gi_peak);

/* Where a part starts, with rows counted through all slices. */
GI_SHARED int64_t gi_peak_part_start(const struct gi_peak_args *args, int height, int part,
                                     int parts)
{
    return (int64_t)args->depth * height * part / parts;
}

GI_SHARED const float *gi_peak_row(const struct gi_peak_args *args, const struct gi_plane *in,
                                   int64_t row)
{
    struct gi_strides strides = { in->pitch, args->slice_stride };
    return (const float *)gi_strided_row(in->data, strides, (int)(row / in->height),
                                         (int)(row % in->height));
}

GI_LANEWISE void gi_peak_take(gi_f32 sample, float least, gi_f32 *magnitude, gi_f32 *has_holes)
{
    sample = gi_fft_at_least(sample, least);
    gi_f32 size = gi_f32_of_bits(gi_bits_of_f32(sample) & 0x7fffffffu);
    *has_holes = gi_f32_pick(GI_IS_FINITE(size), *has_holes, gi_f32_of(1));
    size = gi_f32_pick(GI_IS_FINITE(size), size, gi_f32_of(0));
    *magnitude = gi_f32_pick(size > *magnitude, size, *magnitude);
}

GI_END_C

#endif

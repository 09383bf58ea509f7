/* What the row passes do to each real sample, on its way in and on its way out. */
#ifndef GI_KERNELS_FFT_SAMPLES_H
#define GI_KERNELS_FFT_SAMPLES_H

#include "kernels/pointwise/lanes.h"

/* What an inverse does with each value v, which it has multiplied by `scale`. */
enum gi_fft_ending {
    GI_FFT_STORE,    /* out = v * second_scale */
    GI_FFT_MARK,     /* out = NaN where v is over a half */
    GI_FFT_MULTIPLY, /* out = out * v, with v at least `least` */
    /* These two have a measured image in in[2], and d = max(it, 0). */
    GI_FFT_RATIO, /* out = d * second_scale / v, with v kept from 0; 1 where d is not finite */
    GI_FFT_MEND,  /* out = d; where that is not finite, v / (1 - out) / second_scale */
};

struct gi_fft_finish {
    enum gi_fft_ending ending;
    float scale, second_scale;
    /* The least that v truly can be: 0, or -Inf for a filter with negative weights. */
    float least;
};

/* A deconvolution scales its image so that the greatest sample is from 1 to 2. A blurred value
 * under this is then mostly rounding error, and dividing by it would make a spike. */
#define GI_FFT_NOISE_FLOOR 0x1p-24f
/* A hole with less of the filter's weight on known samples than this starts at 0. */
#define GI_FFT_LEAST_WEIGHT 0x1p-18f

#define GI_IS_FINITE(value) ((value)*0.0f == 0.0f)

GI_LANEWISE gi_f32 gi_fft_admit(gi_f32 sample, float scale, float hole)
{
    return gi_f32_pick(GI_IS_FINITE(sample), sample * scale, gi_f32_of(hole));
}

/* NaN stays NaN. */
GI_LANEWISE gi_f32 gi_fft_at_least(gi_f32 value, float least)
{
    return gi_f32_pick(value <= least, gi_f32_of(least), value);
}

GI_SHARED bool gi_fft_reads_out(enum gi_fft_ending ending)
{
    return ending != GI_FFT_STORE && ending != GI_FFT_RATIO;
}

GI_SHARED bool gi_fft_reads_measured(enum gi_fft_ending ending)
{
    return ending == GI_FFT_RATIO || ending == GI_FFT_MEND;
}

/* `out` and `sample` may be anything where the ending does not read them. */
GI_LANEWISE gi_f32 gi_fft_end(struct gi_fft_finish finish, gi_f32 value, gi_f32 out, gi_f32 sample)
{
    value *= finish.scale;
    if (finish.ending == GI_FFT_STORE)
        return value * finish.second_scale;
    if (finish.ending == GI_FFT_MARK)
        return gi_f32_pick(value > 0.5f, gi_f32_of(gi_nan()), out);
    value = gi_fft_at_least(value, finish.least);
    if (finish.ending == GI_FFT_MULTIPLY)
        return out * value;

    gi_f32 measured = gi_fft_at_least(sample, 0);
    if (finish.ending == GI_FFT_RATIO) {
        value = gi_f32_pick((value < GI_FFT_NOISE_FLOOR) & (value > -GI_FFT_NOISE_FLOOR),
                            gi_f32_of(GI_FFT_NOISE_FLOOR), value);
        return gi_f32_pick(GI_IS_FINITE(measured), measured * finish.second_scale / value,
                           gi_f32_of(1));
    }
    gi_f32 weight = 1.0f - out;
    gi_f32 mean = gi_f32_pick(weight > GI_FFT_LEAST_WEIGHT, value / weight / finish.second_scale,
                              gi_f32_of(0));
    return gi_f32_pick(GI_IS_FINITE(measured), measured, mean);
}

#endif

/* The arithmetic of the FFT: one source for the reference, the vector lanes and the GPU. Saved
 * results depend on every constant and on the order of operations: change neither.
 *
 * A complex transform runs in place, by decimation in frequency. A stage cuts each block of the
 * line into `radix` parts of `span` numbers. It takes number j of each part through a butterfly,
 * and multiplies result q by exp(-2 pi i j q / block), unless q is 0 or the stage is the last. The
 * parts are the next stage's blocks. The frequencies end up in digit-reversed order.
 *
 * The inverse runs the stages backwards, twiddle first, with real and imaginary parts exchanged. So
 * a convolution needs no reordering between the two.
 *
 * A real row is transformed as a complex line of half its length, and gi_fft_split then parts the
 * even samples' spectrum from the odd ones'. Columns follow, and then the axis across slices. */
#ifndef GI_KERNELS_FFT_BUTTERFLY_H
#define GI_KERNELS_FFT_BUTTERFLY_H

#include "kernels/pointwise/lanes.h"

enum { GI_FFT_MAX_RADIX = 8 };

#ifdef __CUDACC__ /* nvcc unrolls these loops unasked */
#define GI_UNROLL_RADIX
#else
#define GI_UNROLL_RADIX _Pragma("GCC unroll 8")
#endif

/* One number, as tables and spectra store it. */
struct __attribute__((aligned(8))) gi_complex {
    float re, im;
};

/* One number of each of the lines that are transformed side by side. */
#ifdef GI_ON_VECTORS
typedef struct {
    gi_f32 re, im;
} gi_fft_point;
#else
typedef struct gi_complex gi_fft_point;
#endif

GI_LANEWISE gi_fft_point gi_complex_of(gi_f32 re, gi_f32 im)
{
    gi_fft_point point = { re, im };
    return point;
}

GI_LANEWISE gi_fft_point gi_complex_splat(struct gi_complex number)
{
    return gi_complex_of(gi_f32_of(number.re), gi_f32_of(number.im));
}

GI_LANEWISE gi_fft_point gi_complex_add(gi_fft_point a, gi_fft_point b)
{
    return gi_complex_of(a.re + b.re, a.im + b.im);
}

GI_LANEWISE gi_fft_point gi_complex_subtract(gi_fft_point a, gi_fft_point b)
{
    return gi_complex_of(a.re - b.re, a.im - b.im);
}

GI_LANEWISE gi_fft_point gi_complex_scale(gi_fft_point a, float factor)
{
    return gi_complex_of(a.re * factor, a.im * factor);
}

GI_LANEWISE gi_fft_point gi_complex_multiply(gi_fft_point a, gi_fft_point b)
{
    return gi_complex_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

GI_LANEWISE gi_fft_point gi_complex_conjugate_if(bool condition, gi_fft_point a)
{
    return condition ? gi_complex_of(a.re, -a.im) : a;
}

GI_LANEWISE gi_fft_point gi_complex_exchange(gi_fft_point a)
{
    return gi_complex_of(a.im, a.re);
}

/* a + b and a - b */
GI_LANEWISE void gi_sum_and_difference(gi_fft_point a, gi_fft_point b, gi_fft_point *sum,
                                       gi_fft_point *difference)
{
    *sum = gi_complex_add(a, b);
    *difference = gi_complex_subtract(a, b);
}

/* a - ib and a + ib */
GI_LANEWISE void gi_quarter_turns(gi_fft_point a, gi_fft_point b, gi_fft_point *minus,
                                  gi_fft_point *plus)
{
    *minus = gi_complex_of(a.re + b.im, a.im - b.re);
    *plus = gi_complex_of(a.re - b.im, a.im + b.re);
}

GI_LANEWISE void gi_butterfly3(gi_fft_point *v)
{
    gi_fft_point sum, difference;
    gi_sum_and_difference(v[1], v[2], &sum, &difference);
    gi_fft_point middle = gi_complex_subtract(v[0], gi_complex_scale(sum, 0.5f));
    v[0] = gi_complex_add(v[0], sum);
    gi_quarter_turns(middle, gi_complex_scale(difference, 0.866025403784f), &v[1], &v[2]);
}

GI_LANEWISE void gi_butterfly4(gi_fft_point *v)
{
    gi_fft_point even_sum, even_difference, odd_sum, odd_difference;
    gi_sum_and_difference(v[0], v[2], &even_sum, &even_difference);
    gi_sum_and_difference(v[1], v[3], &odd_sum, &odd_difference);
    gi_sum_and_difference(even_sum, odd_sum, &v[0], &v[2]);
    gi_quarter_turns(even_difference, odd_difference, &v[1], &v[3]);
}

GI_LANEWISE void gi_butterfly5(gi_fft_point *v)
{
    const float sine1 = 0.951056516295f, sine2 = 0.587785252292f, root5_over_4 = 0.559016994375f;
    gi_fft_point sum1, difference1, sum2, difference2, sum, spread, middle1, middle2;
    gi_sum_and_difference(v[1], v[4], &sum1, &difference1);
    gi_sum_and_difference(v[2], v[3], &sum2, &difference2);
    gi_sum_and_difference(sum1, sum2, &sum, &spread);
    gi_sum_and_difference(gi_complex_subtract(v[0], gi_complex_scale(sum, 0.25f)),
                          gi_complex_scale(spread, root5_over_4), &middle1, &middle2);
    v[0] = gi_complex_add(v[0], sum);
    gi_fft_point side1 =
        gi_complex_add(gi_complex_scale(difference1, sine1), gi_complex_scale(difference2, sine2));
    gi_fft_point side2 = gi_complex_subtract(gi_complex_scale(difference1, sine2),
                                             gi_complex_scale(difference2, sine1));
    gi_quarter_turns(middle1, side1, &v[1], &v[4]);
    gi_quarter_turns(middle2, side2, &v[2], &v[3]);
}

/* a exp(-i pi / 4) */
GI_LANEWISE gi_fft_point gi_eighth_turn(gi_fft_point a)
{
    return gi_complex_scale(gi_complex_of(a.re + a.im, a.im - a.re), 0.707106781187f);
}

GI_LANEWISE void gi_butterfly8(gi_fft_point *v)
{
    gi_fft_point even[4] = { v[0], v[2], v[4], v[6] }, odd[4] = { v[1], v[3], v[5], v[7] };
    gi_butterfly4(even);
    gi_butterfly4(odd);
    gi_sum_and_difference(even[0], odd[0], &v[0], &v[4]);
    gi_sum_and_difference(even[1], gi_eighth_turn(odd[1]), &v[1], &v[5]);
    gi_quarter_turns(even[2], odd[2], &v[2], &v[6]);
    gi_quarter_turns(even[3], gi_eighth_turn(odd[3]), &v[3], &v[7]);
}

/* The discrete Fourier transform of 2, 3, 4, 5 or 8 points. */
GI_LANEWISE void gi_butterfly(int radix, gi_fft_point *v)
{
    if (radix == 8)
        gi_butterfly8(v);
    else if (radix == 5)
        gi_butterfly5(v);
    else if (radix == 4)
        gi_butterfly4(v);
    else if (radix == 3)
        gi_butterfly3(v);
    else
        gi_sum_and_difference(v[0], v[1], &v[0], &v[1]);
}

/* One butterfly of a stage. Its twiddles lie `span` apart, and the last stage has none. */
GI_LANEWISE void gi_fft_step(int radix, bool is_inverse, bool is_last, gi_fft_point *v,
                             const struct gi_complex *twiddles, int span)
{
    if (is_inverse) {
        GI_UNROLL_RADIX
        for (int q = 0; q < radix; q++)
            v[q] = gi_complex_exchange(v[q]);
    } else {
        gi_butterfly(radix, v);
    }
    if (!is_last) {
        GI_UNROLL_RADIX
        for (int q = 1; q < radix; q++)
            v[q] = gi_complex_multiply(v[q], gi_complex_splat(twiddles[(q - 1) * span]));
    }
    if (is_inverse) {
        gi_butterfly(radix, v);
        GI_UNROLL_RADIX
        for (int q = 0; q < radix; q++)
            v[q] = gi_complex_exchange(v[q]);
    }
}

/* From frequencies k and n - k of a real row read as n complex numbers, makes twice the row's own
 * frequencies k and n - k; or the inverse, also doubled. `factor` is -i exp(-i pi k / n). Where the
 * two are one frequency, `low` is the result. */
GI_LANEWISE void gi_fft_split(bool is_inverse, struct gi_complex factor, gi_fft_point *low,
                              gi_fft_point *high)
{
    gi_fft_point even = gi_complex_of(low->re + high->re, low->im - high->im);
    gi_fft_point odd =
        gi_complex_multiply(gi_complex_of(low->re - high->re, low->im + high->im),
                            gi_complex_conjugate_if(is_inverse, gi_complex_splat(factor)));
    *high = gi_complex_of(even.re - odd.re, odd.im - even.im);
    *low = gi_complex_add(even, odd);
}

#endif

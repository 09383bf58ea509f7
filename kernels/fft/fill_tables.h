/* What the tables of tables.h hold, for the CPU and the GPU to fill them alike. */
#ifndef GI_KERNELS_FFT_FILL_TABLES_H
#define GI_KERNELS_FFT_FILL_TABLES_H

#include "kernels/fft/tables.h"
#include "kernels/pointwise/elementary.h"

/* exp(-2 pi i k / n) for k >= 0, exact at every quarter turn. */
GI_SHARED struct gi_complex gi_root_of_unity(int k, int n)
{
    int quarters = 4 * k / n;
    double rest = (double)(4 * k - quarters * n) / n * M_PI_2;
    return gi_complex_of((float)gi_shifted_sine(rest, quarters + 1),
                         (float)gi_shifted_sine(rest, quarters + 2));
}

GI_SHARED struct gi_complex gi_twiddle_entry(const struct gi_fft_stages *stages, int entry)
{
    int block = stages->length;
    for (int i = 0; i < stages->count; i++) {
        int span = block / stages->radices[i];
        if (entry < block - span)
            return gi_root_of_unity((entry / span + 1) * (entry % span), block);
        entry -= block - span;
        block = span;
    }
    return gi_complex_of(1, 0);
}

GI_SHARED int gi_frequency_entry(const struct gi_fft_stages *stages, int position)
{
    int frequency = 0;
    for (int i = stages->count - 1; i >= 0; i--) {
        frequency = frequency * stages->radices[i] + position % stages->radices[i];
        position /= stages->radices[i];
    }
    return frequency;
}

GI_SHARED int gi_position_entry(const struct gi_fft_stages *stages, int frequency)
{
    int position = 0;
    for (int i = 0; i < stages->count; i++) {
        position = position * stages->radices[i] + frequency % stages->radices[i];
        frequency /= stages->radices[i];
    }
    return position;
}

GI_SHARED void gi_fft_fill_entry(const struct gi_fft_stages *stages, int table, int entry,
                                 void *row)
{
    int length = stages->length;
    if (table == GI_FFT_TWIDDLES)
        ((struct gi_complex *)row)[entry] = gi_twiddle_entry(stages, entry);
    else if (table == GI_FFT_SPLITS)
        ((struct gi_complex *)row)[entry] = gi_root_of_unity(2 * entry + length, 4 * length);
    else if (table == GI_FFT_FREQUENCIES)
        ((int *)row)[entry] = gi_frequency_entry(stages, entry);
    else
        ((int *)row)[entry] = gi_position_entry(stages, entry);
}

#endif

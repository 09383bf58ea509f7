/* The real Fourier transform of frames and volumes, for frame operations.
 *
 * Results are those of numpy.fft.rfftn and irfftn, in float32 and in the same layout, with the same
 * bits on every device. butterfly.h has the order of operations.
 *
 * A spectrum is a plane of `size.height` rows. A row has `size.width / 2 + 1` complex numbers, each
 * a real part and then an imaginary part. Number i of row j has the frequencies i / size.width
 * across and gi_fft_frequency(j, size.height) / size.height down, in cycles a pixel. The negative
 * frequencies across are left out, as they are the conjugates of these. */
#ifndef GI_KERNELS_FFT_FFT_H
#define GI_KERNELS_FFT_FFT_H

#include "kernels/fft/types.h"

GI_BEGIN_C

/* The least size that can be transformed and holds `least`. Its sides have no prime factor over 5,
 * its width is a multiple of GI_FFT_WIDTH_UNIT, and no side is under 6, except a depth of 1. */
struct gi_extent gi_fft_padded(struct gi_extent least);

/* For an operation's `prepare`: a plan for gi_fft_padded(least), and memory for one spectrum. */
struct gi_fft gi_fft_prepare(struct gi_scratch *, struct gi_extent least);
struct gi_volume gi_fft_spectrum(struct gi_scratch *, const struct gi_fft *);
/* A plan in two dimensions transforms each slice of a volume by itself, in one set of launches.
 * These give memory for so many spectra, and for real images. */
struct gi_volume gi_fft_spectra(struct gi_scratch *, const struct gi_fft *, int slices);
struct gi_volume gi_scratch_volume(struct gi_scratch *, struct gi_extent size);

/* Fills the plan's tables. Call it in each `run`, before the first transform. */
void gi_fft_begin(struct gi_frame_call *, const struct gi_fft *);
/* The image may be smaller than the plan. It is padded with zeros after its last column, row and
 * slice. NaN and Inf count as 0. */
void gi_fft_forward(struct gi_frame_call *, const struct gi_fft *, struct gi_volume spectrum,
                    struct gi_volume image);
/* Overwrites the spectrum. A smaller image gets the first columns, rows and slices. */
void gi_fft_inverse(struct gi_frame_call *, const struct gi_fft *, struct gi_volume image,
                    struct gi_volume spectrum);

/* In cycles for the whole length, as numpy.fft.fftfreq(length) * length. */
GI_SHARED int gi_fft_frequency(int index, int length)
{
    return 2 * index < length ? index : index - length;
}

GI_END_C

#endif

/* The tables of a transform along one axis. A kernel fills them, so no run has to upload them. */
#ifndef GI_KERNELS_FFT_TABLES_H
#define GI_KERNELS_FFT_TABLES_H

#include "kernels/fft/butterfly.h"
#include "kernels/fft/types.h"

GI_BEGIN_C

/* The rows of the plane. Each has an entry for every number of the line. */
enum gi_fft_table {
    GI_FFT_TWIDDLES,    /* complex; see gi_fft_twiddles */
    GI_FFT_SPLITS,      /* complex: the factors of gi_fft_split */
    GI_FFT_FREQUENCIES, /* int: the frequency that the forward stages leave at each position */
    GI_FFT_POSITIONS,   /* int: the position of each frequency */
    GI_FFT_TABLES,
};

struct gi_fft_tables {
    const struct gi_complex *twiddles, *splits;
    const int *frequencies, *positions;
};

/* Its args are a struct gi_fft_stages. */
extern const struct gi_kernel gi_fft_tables_kernel;
gi_kernel_fn gi_fft_tables_cuda;

GI_SHARED struct gi_fft_tables gi_fft_tables_in(const struct gi_plane *plane)
{
    struct gi_fft_tables tables = {
        (const struct gi_complex *)gi_plane_row(plane, GI_FFT_TWIDDLES),
        (const struct gi_complex *)gi_plane_row(plane, GI_FFT_SPLITS),
        (const int *)gi_plane_row(plane, GI_FFT_FREQUENCIES),
        (const int *)gi_plane_row(plane, GI_FFT_POSITIONS),
    };
    return tables;
}

/* Those of the stage whose blocks are `block` long: a run of `span` for each result but the first.
 */
GI_SHARED const struct gi_complex *gi_fft_twiddles(const struct gi_fft_tables *tables, int length,
                                                   int block)
{
    return tables->twiddles + (length - block);
}

GI_END_C

#endif

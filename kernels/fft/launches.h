/* Queues the passes of passes.h, for the plain transforms and for convolution. */
#ifndef GI_KERNELS_FFT_LAUNCHES_H
#define GI_KERNELS_FFT_LAUNCHES_H

#include "kernels/fft/passes.h"

GI_BEGIN_C

/* One transform of a batch of tiles, whose slices fill the spectrum from its start. */
struct gi_fft_batch {
    struct gi_frame_call *call;
    const struct gi_fft *fft;
    struct gi_volume spectrum;
    struct gi_size step;
    struct gi_span tiles;
};

/* An image on its way into a transform. */
struct gi_fft_source {
    struct gi_volume image;
    struct gi_extent lead; /* how far before its place each tile starts */
    int border;            /* enum gi_border */
    float fill;            /* must be 0 in three dimensions */
    float scale, hole;     /* a finite sample is multiplied, and any other replaced */
};

/* An image that an inverse transform makes. */
struct gi_fft_target {
    struct gi_volume image;
    struct gi_extent skip; /* where a tile's result starts in the transform */
    struct gi_fft_finish finish;
    struct gi_volume measured; /* if the ending reads one */
};

/* Transforms along every axis but the last: rows, and in three dimensions columns. */
void gi_fft_enter(const struct gi_fft_batch *, const struct gi_fft_source *);
/* Transforms along the last axis. `source` is NULL for an inverse, `target` for a forward
 * transform, and `filter` for both. */
void gi_fft_turn(const struct gi_fft_batch *, enum gi_fft_direction,
                 const struct gi_fft_source *source, const struct gi_volume *filter,
                 const struct gi_fft_target *target);
/* The inverse of gi_fft_enter, less the division by the size. */
void gi_fft_leave(const struct gi_fft_batch *, const struct gi_fft_target *);

GI_END_C

#endif

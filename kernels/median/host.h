/* Scratch layouts of the two CPU median algorithms, the same at every vector level. */
#ifndef GI_KERNELS_MEDIAN_HOST_H
#define GI_KERNELS_MEDIAN_HOST_H

#include "kernels/window/strips.h"

enum {
    /* Few long lines stream from memory better than many short ones. */
    GI_MEDIAN_ROWS = 4,
    GI_MEDIAN_STRIP = 2048,
    GI_MEDIAN_PITCH = GI_MEDIAN_STRIP + 5 * GI_CHUNK, /* the windows' reach, and a spare chunk */

    GI_RANKED_TILE = 64,   /* outputs each way; with the windows' reach, a coordinate fits 7 bits */
    GI_RANKED_PITCH = 128, /* of the tile's inputs */
    GI_RANKED_GROUP = 64,  /* ranks that are searched at once */
    GI_RADIX_BITS = 11,
    GI_RADIX_PASSES = 3,
};

/* The working space for ranking a tile. */
struct gi_ranked_tile {
    float line[GI_RANKED_PITCH + GI_CHUNK];
    int columns[GI_RANKED_PITCH];
    uint16_t starts[GI_RADIX_PASSES][1 << GI_RADIX_BITS];
    int16_t groups[GI_RANKED_PITCH][GI_RANKED_PITCH]; /* each pixel's rank / GI_RANKED_GROUP */
    uint8_t xs[GI_RANKED_PITCH * GI_RANKED_PITCH];    /* the place of each rank */
    uint8_t ys[GI_RANKED_PITCH * GI_RANKED_PITCH];
    uint64_t entries[]; /* twice gi_ranked_pixels(), to sort to and fro */
};

static inline int gi_ranked_pixels(struct gi_size size)
{
    return (GI_RANKED_TILE + size.width - 1) * (GI_RANKED_TILE + size.height - 1);
}

gi_kernel_fn gi_ranked_median_base, gi_ranked_median_avx2, gi_ranked_median_avx512;

#endif

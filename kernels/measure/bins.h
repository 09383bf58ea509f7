/* Adds a plane's samples to a histogram in the call's `counts`, with NumPy's edges: each bin has
 * its low edge, and the last also its high one. The kernel writes no plane. */
#ifndef GI_KERNELS_MEASURE_BINS_H
#define GI_KERNELS_MEASURE_BINS_H

#include "kernels/kernel.h"

GI_BEGIN_C

enum { GI_MAX_BINS = 65536 };

struct gi_bins {
    int count;
    double low, high;
    double width, scale; /* of a bin, and its inverse */
    double least, most;  /* the ends, or their float32 roundings where those lie outside */
};

extern const struct gi_kernel gi_bins_kernel;
GI_DECLARE_PATHS(gi_bins);

/* A range of one value gets a half on either side, and one of NaN becomes 0..1. */
struct gi_bins gi_bins_over(int count, double low, double high);

GI_SHARED double gi_bin_edge(const struct gi_bins *bins, int edge)
{
    return edge == bins->count ? bins->high : edge * bins->width + bins->low;
}

/* -1 for none. */
GI_SHARED int gi_bin_of(const struct gi_bins *bins, double value)
{
    if (!(value >= bins->least && value <= bins->most))
        return -1;
    if (value < bins->low)
        return 0;
    double place = (value - bins->low) * bins->scale;
    int bin = place < bins->count ? (int)place : bins->count - 1;
    if (value < gi_bin_edge(bins, bin))
        return bin - 1;
    return bin + (bin + 1 < bins->count && value >= gi_bin_edge(bins, bin + 1));
}

GI_END_C

#endif

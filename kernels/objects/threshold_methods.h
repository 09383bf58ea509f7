/* Choosing a threshold from a histogram, as scikit-image defines each method. */
#ifndef GI_KERNELS_OBJECTS_THRESHOLD_METHODS_H
#define GI_KERNELS_OBJECTS_THRESHOLD_METHODS_H

#include "kernels/common.h"

enum gi_threshold_method { GI_OTSU, GI_LI, GI_TRIANGLE, GI_YEN };

/* It runs from the least sample to the greatest, so its first and last bins are not empty. */
struct gi_histogram {
    const uint64_t *counts;
    int bins; /* at least 2 */
    double low, bin_width;
    bool is_whole; /* bin i holds just the value low + i */
};

/* `space` is working memory for a number for each bin. */
double gi_choose_threshold(enum gi_threshold_method method, const struct gi_histogram *histogram,
                           double *space);

#endif

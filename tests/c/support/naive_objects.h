/* `label` and `distance` by the plainest methods, pixel by pixel, to check the real ones. The
 * caller frees each result. */
#ifndef GI_TESTS_SUPPORT_NAIVE_OBJECTS_H
#define GI_TESTS_SUPPORT_NAIVE_OBJECTS_H

#include "kernels/objects/ops.h"

float *naive_distances(const float *pixels, struct gi_size size);
float *naive_labels(const float *pixels, struct gi_size size, const struct gi_label_args *args);

#endif

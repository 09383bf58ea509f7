/* A crop that may reach outside the frame, where a border gives the pixels. */
#ifndef GI_KERNELS_GEOMETRY_PAD_H
#define GI_KERNELS_GEOMETRY_PAD_H

#include "kernels/window/window.h"

GI_BEGIN_C

struct gi_pad_args {
    int x, y; /* of the output's first pixel in the input */
    struct gi_size size;
    int border; /* enum gi_border, up to GI_BORDER_CONSTANT */
    float fill;
};

extern const struct gi_kernel gi_pad_kernel;
GI_DECLARE_PATHS(gi_pad);

/* The reference, for the pixels from..to - 1 of row y. */
void gi_pad_pixels(const struct gi_call *call, int y, int from, int to);

GI_END_C

#endif

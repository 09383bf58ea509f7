/* The curves and colour maps of pictures. scripts/generate_colormaps.py writes the tables. */
#ifndef GI_KERNELS_PICTURE_COLORMAPS_H
#define GI_KERNELS_PICTURE_COLORMAPS_H

#include "kernels/common.h"

GI_BEGIN_C

enum gi_stretch { GI_STRETCH_LINEAR, GI_STRETCH_SQRT, GI_STRETCH_LOG, GI_STRETCH_ASINH };

enum gi_colormap {
    GI_COLORMAP_GRAY,
    GI_COLORMAP_VIRIDIS,
    GI_COLORMAP_MAGMA,
    GI_COLORMAP_INFERNO,
    GI_COLORMAP_TURBO,
    GI_COLORMAP_COOLWARM,
    GI_COLORMAP_LABELS, /* computed, and so without a table */
};

enum { GI_COLORMAP_SIZE = 256 };

/* Each colour is 0xBBGGRR. */
extern const uint32_t gi_colormaps[GI_COLORMAP_LABELS][GI_COLORMAP_SIZE];

GI_END_C

#endif

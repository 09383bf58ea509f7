/* Lays the frames of a group out as one frame. */
#ifndef GI_KERNELS_PICTURE_MONTAGE_H
#define GI_KERNELS_PICTURE_MONTAGE_H

#include "kernels/frame_op.h"

extern const struct gi_frame_op gi_montage_op;

#endif

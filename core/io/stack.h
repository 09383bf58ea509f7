/* What an ImageJ or OME description says of a stack of frames. */
#ifndef GI_CORE_IO_STACK_H
#define GI_CORE_IO_STACK_H

#include "kernels/affine.h"

/* A frame's place in a hyperstack, from 0, or -1 where there is no such axis. An axis of length 1
 * counts as none. Also serves for the axes' lengths. */
struct gi_axes {
    int channel, z, t;
};

#define GI_NO_AXES ((struct gi_axes){ -1, -1, -1 })

struct gi_stack {
    struct gi_axes lengths;
};

#endif

/* Kernels that move samples without changing them. */
#ifndef GI_KERNELS_GEOMETRY_MOVE_H
#define GI_KERNELS_GEOMETRY_MOVE_H

#include "kernels/kernel.h"

GI_BEGIN_C

/* Zeroed, it is a plain copy. */
struct gi_move_args {
    int x, y;                /* of the part that a crop takes */
    struct gi_size size;     /* likewise */
    bool mirror_x, mirror_y; /* the input's columns, or its rows, are taken from last to first */
    int channel;             /* that gi_channel_kernel picks */
};

/* These four share the paths of gi_move. */
extern const struct gi_kernel gi_crop_kernel, gi_flip_kernel, gi_channel_kernel, gi_merge_kernel;
/* Mirrors as the args say, and then transposes. */
extern const struct gi_kernel gi_transpose_kernel;

GI_DECLARE_PATHS(gi_move);
GI_DECLARE_PATHS(gi_transpose);

GI_SHARED int gi_mirrored(bool mirror, int position, int length)
{
    return mirror ? length - 1 - position : position;
}

/* The row of the frame that a copy's output row comes from. */
static inline int gi_copied_row(const struct gi_call *call, int y)
{
    const struct gi_move_args *args = (const struct gi_move_args *)call->args;
    return args->y + gi_mirrored(args->mirror_y, y, call->out.height);
}

/* The first of the held columns that a copy takes. */
static inline int gi_copied_column(const struct gi_call *call)
{
    return ((const struct gi_move_args *)call->args)->x - call->first_column;
}

static inline struct gi_span gi_mirrored_span(bool mirror, struct gi_rows rows, int length)
{
    struct gi_span span = { mirror ? length - rows.first - rows.count : rows.first, rows.count };
    return span;
}

GI_END_C

#endif

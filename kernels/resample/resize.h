/* Resizing, as Pillow does it to float images.
 *
 * Each input row is resized across and rounded to float32, and then each column of those is resized
 * down. In both passes a result is a float64 sum that starts at -0 and adds weight * sample for
 * each tap in order, leaving out those of zero weight. */
#ifndef GI_KERNELS_RESAMPLE_RESIZE_H
#define GI_KERNELS_RESAMPLE_RESIZE_H

#include "kernels/resample/resize_axis.h"

GI_BEGIN_C

/* How many rows the vector path resizes across at once. */
enum { GI_RESIZE_GROUP = 8 };

/* What was not given is 0. */
struct gi_resize_args {
    struct gi_size size;
    double scale;
    int filter; /* enum gi_filter */
};

/* The parts of a call's working space. */
struct gi_resize_work {
    struct gi_resize_weights across, down;
    struct gi_plane between; /* the input rows that the call needs, resized across */
    float *transposed;       /* on the host: a group of input rows, column by column */
};

struct gi_resize_work gi_resize_work_of(const struct gi_call *call, bool on_device);
/* The same on the host, with the weights of both axes computed. */
struct gi_resize_work gi_resize_work_with_weights(const struct gi_call *call);

/* Members of struct gi_kernel. */
const char *gi_resize_size(const void *args, struct gi_size in, struct gi_size *out);
struct gi_affine gi_resize_to_input(const void *args, struct gi_size in);
struct gi_rows gi_resize_rows(const void *args, struct gi_size in, struct gi_rows out);
struct gi_size gi_resize_temp(const void *args, struct gi_size in, int out_rows, bool on_device);

extern const struct gi_kernel gi_resize_kernel;
GI_DECLARE_PATHS(gi_resize);

GI_END_C

#endif

/* How the kernels of this folder are declared and launched.
 *
 * Most of them update several planes in place, and at any row. So they take all their planes as
 * inputs and never as textures, and `out` only says which rows to work on. */
#ifndef GI_KERNELS_OBJECTS_LAUNCH_H
#define GI_KERNELS_OBJECTS_LAUNCH_H

#include "kernels/frame_op.h"

#define GI_OBJECTS_KERNEL(function)              \
    const struct gi_kernel function##_kernel = { \
        .name = #function,                       \
        .reads_samples = true,                   \
        .cpu = GI_CPU_PATHS(function),           \
        .cuda = GI_CUDA_PATH(function),          \
    }

/* For a kernel that follows links, where vectors gain nothing. */
#define GI_SCALAR_OBJECTS_KERNEL(function)                                         \
    const struct gi_kernel function##_kernel = {                                   \
        .name = #function,                                                         \
        .reads_samples = true,                                                     \
        .cpu = { function##_reference, function##_reference, function##_reference, \
                 function##_reference },                                           \
        .cuda = GI_CUDA_PATH(function),                                            \
    }

#define GI_DECLARE_KERNEL(function)                  \
    extern const struct gi_kernel function##_kernel; \
    GI_DECLARE_PATHS(function)

#define GI_EACH_ROW(y, call) \
    for (int y = (call)->out.rows.first; y < (call)->out.rows.first + (call)->out.rows.count; y++)

/* The arguments after `rows` are the planes. */
#define GI_LAUNCH_ROWS(frame, kernel, kernel_args, row_span, ...)                           \
    (frame)->launch(                                                                        \
        frame, kernel,                                                                      \
        &(struct gi_call){ .args = (kernel_args),                                           \
                           .in = { __VA_ARGS__ },                                           \
                           .in_count = (int)GI_COUNT(((struct gi_plane[]){ __VA_ARGS__ })), \
                           .out = { .width = (frame)->shapes.in[0].width,                   \
                                    .height = (frame)->shapes.in[0].height,                 \
                                    .rows = (row_span) } })

static inline struct gi_rows gi_first_rows(int count)
{
    struct gi_rows rows = { 0, count };
    return rows;
}

static inline struct gi_plane gi_plane_part(struct gi_plane plane, struct gi_rows rows)
{
    plane.data = gi_plane_row(&plane, rows.first);
    plane.rows = rows;
    return plane;
}

/* Pixels and runs are numbered by their place in a padded plane. These numbers must stay below the
 * bits of a NaN, as they pass through planes of floats. Returns NULL, or why the frame is refused.
 */
static inline const char *gi_check_objects_size(struct gi_shape shape)
{
    int64_t places = GI_ROUND_UP((int64_t)shape.width + 17, 128) * (shape.height + 1);
    return places < 0x7f800000 ? NULL : "the frame has more than about 2 billion pixels";
}

#endif

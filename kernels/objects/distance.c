#include "kernels/objects/distance.h"

void gi_mark_zeros_reference(const struct gi_call *call)
{
    GI_EACH_ROW (strip, call)
        for (int x = 0; x < call->out.width; x++)
            gi_mark_zeros_at(call, x, strip);
}

void gi_link_strips_reference(const struct gi_call *call)
{
    int last = call->in[0].height - 1, width = call->out.width;
    for (int x = 0; x < width; x++) {
        gi_strip_row(call, 1, 0)[x] = -GI_NO_ZERO;
        gi_strip_row(call, 2, last)[x] = 2 * GI_NO_ZERO;
    }
    for (int upper = 0, lower = last; upper < last; upper++, lower--) {
        for (int x = 0; x < width; x++) {
            gi_strip_row(call, 1, upper + 1)[x] = gi_last_zero(
                gi_strip_row(call, 0, upper)[x], upper, gi_strip_row(call, 1, upper)[x]);
            gi_strip_row(call, 2, lower - 1)[x] = gi_first_zero(
                gi_strip_row(call, 0, lower)[x], lower, gi_strip_row(call, 2, lower)[x]);
        }
    }
}

/* Whether column b is nowhere nearer than both a and c, for a < b < c. The limit on a frame's
 * pixels keeps the products within 63 bits. */
static bool is_hidden(const int32_t *vertical, int a, int b, int c)
{
    int64_t at_b = gi_squared_distance(vertical, 0, b);
    return (at_b - gi_squared_distance(vertical, 0, a)) * (c - b) >=
           (gi_squared_distance(vertical, 0, c) - at_b) * (b - a);
}

void gi_distances_by_envelope(const int32_t *vertical, int width, int32_t *columns, float *out)
{
    int count = 0;
    for (int x = 0; x < width; x++) {
        if (vertical[x] == GI_NO_ZERO)
            continue;
        while (count >= 2 && is_hidden(vertical, columns[count - 2], columns[count - 1], x))
            count--;
        columns[count++] = x;
    }
    if (count == 0)
        columns[count++] = 0;
    for (int x = 0, i = 0; x < width; x++) {
        while (i + 1 < count && gi_squared_distance(vertical, x, columns[i + 1]) <=
                                    gi_squared_distance(vertical, x, columns[i]))
            i++;
        out[x] = gi_distance_from_square(gi_squared_distance(vertical, x, columns[i]));
    }
}

void gi_distance_rows_reference(const struct gi_call *call)
{
    int32_t *vertical = gi_plane_row(&call->temp, 0);
    GI_EACH_ROW (y, call) {
        for (int x = 0; x < call->out.width; x++)
            vertical[x] = gi_vertical_distance(call, x, y);
        gi_distances_by_envelope(vertical, call->out.width, gi_plane_row(&call->temp, 1),
                                 gi_plane_row(&call->out, y));
    }
}

static struct gi_size temp_size(const void *args, struct gi_size in, int out_rows, bool on_device)
{
    (void)args;
    if (on_device)
        return (struct gi_size){ in.width, in.width > GI_SHARED_WIDTH ? out_rows : 1 };
    return (struct gi_size){ GI_ROUND_UP(in.width, 16) + 2 * GI_DISTANCE_PAD, 2 };
}

GI_OBJECTS_KERNEL(gi_mark_zeros);
GI_SCALAR_OBJECTS_KERNEL(gi_link_strips);

const struct gi_kernel gi_distance_rows_kernel = {
    .name = "gi_distance_rows",
    .reads_samples = true,
    .temp_size = temp_size,
    .cpu = GI_CPU_PATHS(gi_distance_rows),
    .cuda = GI_CUDA_PATH(gi_distance_rows),
};

struct gi_strips gi_take_strips(struct gi_scratch *scratch, struct gi_shape shape)
{
    struct gi_size size = { shape.width, GI_DIV_UP(shape.height, GI_STRIP_ROWS) };
    struct gi_strips strips;
    strips.zeros = scratch->plane(scratch, size, sizeof(int32_t));
    strips.above = scratch->plane(scratch, size, sizeof(int32_t));
    strips.below = scratch->plane(scratch, size, sizeof(int32_t));
    scratch->temp(scratch, &gi_distance_rows_kernel, NULL, size, shape.height);
    return strips;
}

void gi_find_distances(struct gi_frame_call *frame, const struct gi_strips *strips,
                       struct gi_plane in, struct gi_plane out)
{
    GI_LAUNCH_ROWS(frame, &gi_mark_zeros_kernel, NULL, strips->zeros.rows, strips->zeros,
                   strips->above, strips->below, in);
    GI_LAUNCH_ROWS(frame, &gi_link_strips_kernel, NULL, gi_first_rows(1), strips->zeros,
                   strips->above, strips->below);
    frame->launch(frame, &gi_distance_rows_kernel,
                  &(struct gi_call){ .in = { strips->zeros, strips->above, strips->below },
                                     .in_count = 3,
                                     .out = out });
}

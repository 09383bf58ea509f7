/* Pixels in a column share their weights, but pixels in a row do not. So the horizontal pass
 * transposes a group of rows, and then works as the vertical pass does. */
#include "kernels/resample/resize.h"
#include "kernels/resample/sums_simd.h"

_Static_assert((int)GI_RESIZE_GROUP == (int)GI_SUMS, "a column of a group is one set of sums");

typedef float quad __attribute__((vector_size(16)));
typedef int32_t quad_lanes __attribute__((vector_size(16)));

/* Interleaves the first halves of a and b, and then their second halves. */
GI_INLINE void zip(quad *to, quad a, quad b)
{
#ifdef __clang__
    to[0] = (quad){ a[0], b[0], a[1], b[1] };
    to[1] = (quad){ a[2], b[2], a[3], b[3] };
#else
    to[0] = __builtin_shuffle(a, b, (quad_lanes){ 0, 4, 1, 5 });
    to[1] = __builtin_shuffle(a, b, (quad_lanes){ 2, 6, 3, 7 });
#endif
}

/* Transposes four rows of four. The strides count floats. */
GI_INLINE void transpose_square(float *to, size_t to_stride, const float *from, size_t from_stride)
{
    quad rows[4], pairs[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        memcpy(&rows[i], from + i * from_stride, sizeof(quad));
    zip(pairs, rows[0], rows[2]);
    zip(pairs + 2, rows[1], rows[3]);
    zip(rows, pairs[0], pairs[2]);
    zip(rows + 2, pairs[1], pairs[3]);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        memcpy(to + i * to_stride, &rows[i], sizeof(quad));
}

/* A short group is made up with zeros. */
static void transpose_group(float *transposed, const struct gi_plane *in, int y, int count)
{
    const float *rows = gi_plane_row(in, y);
    size_t stride = in->pitch / sizeof(float);
    if (count < GI_RESIZE_GROUP) {
        for (int x = 0; x < in->width; x++)
            for (int i = 0; i < GI_RESIZE_GROUP; i++)
                *transposed++ = i < count ? rows[i * stride + x] : 0;
        return;
    }
    for (int x = 0, width = in->width; x < width; x += 4)
#pragma GCC unroll 2
        for (int i = 0; i < GI_RESIZE_GROUP; i += 4)
            transpose_square(transposed + x * GI_RESIZE_GROUP + i, GI_RESIZE_GROUP,
                             rows + i * stride + x, stride);
}

GI_INLINE void weighted_sums(float *to, const double *weights, int count, const float *samples,
                             size_t stride)
{
    struct gi_sums sums = gi_sums_start();
    for (int tap = 0; tap < count; tap++, samples += stride)
        if (weights[tap] != 0)
            gi_sums_add(&sums, weights[tap], samples);
    gi_sums_store(to, &sums);
}

static void resize_group(const struct gi_resize_work *work, int y)
{
    const struct gi_resize_weights filter = work->across;
    const float *transposed = work->transposed;
    float *rows = gi_plane_row(&work->between, y);
    size_t stride = work->between.pitch / sizeof(float);
    for (int x = 0; x < filter.count; x += 4) {
        float columns[4 * GI_RESIZE_GROUP];
        for (int i = 0; i < 4; i++) {
            int index = GI_MIN(x + i, filter.count - 1);
            struct gi_taps taps = filter.taps[index];
            weighted_sums(columns + i * GI_RESIZE_GROUP, gi_resize_weight(&filter, index, 0),
                          taps.count, transposed + taps.first * GI_RESIZE_GROUP, GI_RESIZE_GROUP);
        }
        for (int i = 0; i < GI_RESIZE_GROUP; i += 4)
            transpose_square(rows + i * stride + x, stride, columns + i, GI_RESIZE_GROUP);
    }
}

static void resize_down(const struct gi_resize_work *work, int index, float *result)
{
    struct gi_taps taps = work->down.taps[index];
    const double *weights = gi_resize_weight(&work->down, index, 0);
    const float *top = gi_plane_row(&work->between, taps.first);
    size_t stride = work->between.pitch / sizeof(float);
    for (int x = 0, width = work->between.width; x < width; x += GI_SUMS)
        weighted_sums(result + x, weights, taps.count, top + x, stride);
}

void GI_SIMD_NAME(gi_resize)(const struct gi_call *call)
{
    struct gi_resize_work work = gi_resize_work_with_weights(call);
    int next = work.between.rows.first, end = next + work.between.rows.count;
    for (int i = 0; i < work.down.count; i++) {
        /* Rows go across only as they are needed, and so are still in the cache. */
        struct gi_taps taps = work.down.taps[i];
        for (; next < taps.first + taps.count; next += GI_RESIZE_GROUP) {
            transpose_group(work.transposed, &call->in[0], next,
                            GI_MIN(end - next, GI_RESIZE_GROUP));
            resize_group(&work, next);
        }
        resize_down(&work, i, gi_plane_row(&call->out, call->out.rows.first + i));
    }
}

#define GI_ON_VECTORS
#include "kernels/convolve/convolve.h"

#include <assert.h>

#include "kernels/convolve/sobel.h"
#include "kernels/window/walk_simd.h"

enum { SUMS = 4 }; /* vectors in flight, to hide the latency of adds */

/* A strip, and the ring of lines that one row of its windows covers. */
struct work {
    struct gi_strip strip;
    const struct gi_plane *weights;
    float *lines;
    ptrdiff_t pitch;
    int height;
};

GI_INLINE float *line_of(const struct work *work, int y)
{
    return work->lines + gi_modulo(y, work->height) * work->pitch;
}

static bool take_row(const void *context, int row, int y, const float *ahead)
{
    const struct work *work = context;
    gi_strip_read(&work->strip, y, line_of(work, y));
    for (int x = 0; ahead && x < work->strip.width; x += GI_CHUNK)
        GI_PREFETCH(ahead + x);
    return row >= work->height - 1;
}

GI_INLINE void run_strips(const struct gi_call *call, gi_finish_row_fn *finish_row)
{
    const struct gi_window *window = call->args;
    struct gi_strips strips = gi_strips_plan(window->size, call->in[0].width);
    float *temp = call->temp.data;
    for (int x = 0; x < call->out.width; x += strips.width) {
        struct work work = { gi_strip_at(call, strips, x, (float)window->fill, temp), &call->in[1],
                             temp + strips.pitch, strips.pitch, window->size.height };
        gi_strip_walk(call, &work.strip, &work, take_row, finish_row);
    }
}

#define EACH_SUM(j, count) _Pragma("GCC unroll 4") for (ptrdiff_t j = 0; j < (count); j++)

/* `line` is that of the windows' first row. */
GI_INLINE void convolve_vectors(const struct work *work, const float *line, int x, int count,
                                float *result)
{
    const struct gi_plane *weights = work->weights;
    const float *end = work->lines + work->height * work->pitch;
    gi_vfloat totals[SUMS] = { 0 };
    for (int y = work->height - 1; y >= 0; y--) {
        const float *row = gi_plane_row(weights, y), *pixels = line + x;
        line = line + work->pitch == end ? work->lines : line + work->pitch;
        gi_vfloat sums[SUMS] = { 0 };
        for (int i = weights->width - 1; i >= 0; i--, pixels++)
            if (gi_float_bits(row[i]) << 1) /* not zero, in one branch */
                EACH_SUM(j, count) sums[j] += row[i] * gi_vload(pixels + j * GI_LANES);
        EACH_SUM(j, count) totals[j] += sums[j];
    }
    EACH_SUM(j, count) gi_vstore(result + x + j * GI_LANES, totals[j]);
}

static void convolve_row(const void *context, int top, float *result, const float *ahead)
{
    const struct work *work = context;
    assert(result);
    const float *line = line_of(work, top);
    int x = 0, width = work->strip.width;
    for (; x + SUMS * GI_LANES <= width; x += SUMS * GI_LANES) {
        for (int i = 0; ahead && i < SUMS * GI_LANES; i += GI_CHUNK)
            GI_PREFETCH(ahead + x + i);
        convolve_vectors(work, line, x, SUMS, result);
    }
    for (; x < width; x += GI_LANES)
        convolve_vectors(work, line, x, 1, result);
}

void GI_SIMD_NAME(gi_convolve)(const struct gi_call *call)
{
    run_strips(call, convolve_row);
}

static void gradient_row(const void *context, int top, float *result, const float *ahead)
{
    const struct work *work = context;
    assert(result);
    const float *lines[3] = { line_of(work, top), line_of(work, top + 1), line_of(work, top + 2) };
    for (int x = 0, width = work->strip.width; x < width; x += GI_LANES) {
        if (ahead)
            GI_PREFETCH(ahead + x);
        gi_vfloat pixels[3][3];
#pragma GCC unroll 9
        for (int i = 0; i < 9; i++)
            pixels[i / 3][i % 3] = gi_vload(lines[i / 3] + x + i % 3);
        gi_vstore(result + x, gi_sobel(pixels[0], pixels[1], pixels[2]));
    }
}

void GI_SIMD_NAME(gi_gradient)(const struct gi_call *call)
{
    run_strips(call, gradient_row);
}

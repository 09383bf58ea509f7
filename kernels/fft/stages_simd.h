/* Complex transforms of as many lines as a vector has lanes, and the shuffles that feed them. */
#ifndef GI_KERNELS_FFT_STAGES_SIMD_H
#define GI_KERNELS_FFT_STAGES_SIMD_H

#define GI_ON_VECTORS
#include "kernels/fft/passes.h"

/* A block of up to this many points stays in the first cache through all its stages. */
enum { GI_CACHED_POINTS = 16384 / sizeof(gi_fft_point) };

/* A shuffle's pattern for each run of four lanes, or for whole vectors. */
#if GI_LANES == 16
#define GI_EACH_QUAD(quad) quad(0), quad(4), quad(8), quad(12)
#define GI_EVEN_QUADS 0, 1, 2, 3, 8, 9, 10, 11, 16, 17, 18, 19, 24, 25, 26, 27
#define GI_ODD_QUADS 4, 5, 6, 7, 12, 13, 14, 15, 20, 21, 22, 23, 28, 29, 30, 31
#elif GI_LANES == 8
#define GI_EACH_QUAD(quad) quad(0), quad(4)
#define GI_EVEN_QUADS 0, 1, 2, 3, 8, 9, 10, 11
#define GI_ODD_QUADS 4, 5, 6, 7, 12, 13, 14, 15
#else
#define GI_EACH_QUAD(quad) quad(0)
#define GI_EVEN_QUADS 0, 1, 2, 3
#define GI_ODD_QUADS 4, 5, 6, 7
#endif
#define GI_EVEN_LANES(i) (i), (i) + 2, (i) + GI_LANES, (i) + GI_LANES + 2
#define GI_ODD_LANES(i) GI_EVEN_LANES((i) + 1)
#define GI_ZIP_LOW(i) (i), (i) + GI_LANES, (i) + 1, (i) + GI_LANES + 1
#define GI_ZIP_HIGH(i) GI_ZIP_LOW((i) + 2)

/* Loads GI_LANES numbers, in an order of the lanes that gi_store_numbers undoes. */
GI_INLINE gi_fft_point gi_load_numbers(const void *from)
{
    gi_vfloat a = gi_vload(from), b = gi_vload((const float *)from + GI_LANES);
    return gi_complex_of(__builtin_shufflevector(a, b, GI_EACH_QUAD(GI_EVEN_LANES)),
                         __builtin_shufflevector(a, b, GI_EACH_QUAD(GI_ODD_LANES)));
}

GI_INLINE void gi_store_numbers(void *to, gi_fft_point point)
{
    gi_vstore(to, __builtin_shufflevector(point.re, point.im, GI_EACH_QUAD(GI_ZIP_LOW)));
    gi_vstore((float *)to + GI_LANES,
              __builtin_shufflevector(point.re, point.im, GI_EACH_QUAD(GI_ZIP_HIGH)));
}

/* Each round deals the even lanes, or later the even quads, of each pair of vectors to the first
 * half of the square, and the odd ones to the second. */
GI_INLINE void gi_transpose_square(gi_vfloat square[GI_LANES])
{
#pragma GCC unroll 4
    for (int unit = 1; unit < GI_LANES; unit *= 2) {
        gi_vfloat dealt[GI_LANES];
#pragma GCC unroll 8
        for (int i = 0; i < GI_LANES / 2; i++) {
            gi_vfloat a = square[2 * i], b = square[2 * i + 1];
            dealt[i] = unit < 4 ? __builtin_shufflevector(a, b, GI_EACH_QUAD(GI_EVEN_LANES))
                                : __builtin_shufflevector(a, b, GI_EVEN_QUADS);
            dealt[i + GI_LANES / 2] =
                unit < 4 ? __builtin_shufflevector(a, b, GI_EACH_QUAD(GI_ODD_LANES))
                         : __builtin_shufflevector(a, b, GI_ODD_QUADS);
        }
#pragma GCC unroll 16
        for (int i = 0; i < GI_LANES; i++)
            square[i] = dealt[i];
    }
}

/* Rows of memory that a pass will soon need. The processor cannot foresee so many short rows, so
 * each butterfly asks for a little of them, and memory works while the arithmetic does. */
struct gi_upcoming {
    uintptr_t row;
    size_t stride;
    int rows, row_bytes, done_bytes;
};

enum { GI_UPCOMING_AREAS = 2, GI_PREFETCH_BYTES = 4 * GI_HOST_ALIGN };

/* The lines of a spectrum that a convolution multiplies by; NULL for a plain transform. */
struct gi_filter {
    const char *lines;
    size_t stride;
    bool conjugates;
};

struct gi_transform {
    const struct gi_fft_stages *stages;
    struct gi_fft_tables tables;
    struct gi_filter filter;
    struct gi_upcoming upcoming[GI_UPCOMING_AREAS];
};

GI_INLINE void gi_prefetch_some(struct gi_upcoming *area)
{
    if (area->rows <= 0)
        return;
#pragma GCC unroll 4
    for (int i = 0; i < GI_PREFETCH_BYTES; i += GI_HOST_ALIGN)
        __builtin_prefetch((const void *)(area->row + (size_t)(area->done_bytes + i)), 0, 2);
    area->done_bytes += GI_PREFETCH_BYTES;
    if (area->done_bytes >= area->row_bytes) {
        area->row += area->stride;
        area->rows--;
        area->done_bytes = 0;
    }
}

/* One stage, on `count` points that are a whole number of its blocks. */
GI_INLINE void gi_stage_of_radix(int radix, bool is_inverse, gi_fft_point *points, int count,
                                 int span, const struct gi_complex *twiddles,
                                 struct gi_upcoming *upcoming)
{
    for (gi_fft_point *block = points; block < points + count; block += radix * span) {
        for (int j = 0; j < span; j++) {
            gi_prefetch_some(&upcoming[0]);
            gi_prefetch_some(&upcoming[1]);
            gi_fft_point v[GI_FFT_MAX_RADIX];
            GI_UNROLL_RADIX
            for (int q = 0; q < radix; q++)
                v[q] = block[j + q * span];
            gi_fft_step(radix, is_inverse, span == 1, v, twiddles + j, span);
            GI_UNROLL_RADIX
            for (int q = 0; q < radix; q++)
                block[j + q * span] = v[q];
        }
    }
}

GI_INLINE void gi_stage_of_span(int radix, bool is_inverse, gi_fft_point *points, int count,
                                int span, const struct gi_complex *twiddles,
                                struct gi_upcoming *upcoming)
{
    if (radix == 8)
        gi_stage_of_radix(8, is_inverse, points, count, span, twiddles, upcoming);
    else if (radix == 5)
        gi_stage_of_radix(5, is_inverse, points, count, span, twiddles, upcoming);
    else if (radix == 4)
        gi_stage_of_radix(4, is_inverse, points, count, span, twiddles, upcoming);
    else if (radix == 3)
        gi_stage_of_radix(3, is_inverse, points, count, span, twiddles, upcoming);
    else
        gi_stage_of_radix(2, is_inverse, points, count, span, twiddles, upcoming);
}

static void gi_run_stage(struct gi_transform *transform, int stage, bool is_inverse,
                         gi_fft_point *points, int count, int block)
{
    int radix = transform->stages->radices[stage], span = block / radix;
    const struct gi_complex *twiddles =
        gi_fft_twiddles(&transform->tables, transform->stages->length, block);
    struct gi_upcoming *upcoming = transform->upcoming;
    if (is_inverse && span == 1)
        gi_stage_of_span(radix, true, points, count, 1, twiddles, upcoming);
    else if (is_inverse)
        gi_stage_of_span(radix, true, points, count, span, twiddles, upcoming);
    else if (span == 1)
        gi_stage_of_span(radix, false, points, count, 1, twiddles, upcoming);
    else
        gi_stage_of_span(radix, false, points, count, span, twiddles, upcoming);
}

/* The last forward stage, the product and the first inverse stage, all in registers. */
GI_INLINE void gi_filter_of_radix(int radix, const struct gi_transform *transform,
                                  gi_fft_point *line, struct gi_span part)
{
    const struct gi_filter filter = transform->filter;
    size_t stride = (size_t)(transform->stages->length / radix) * filter.stride;
    for (int at = part.first; at < part.first + part.count; at += radix) {
        const char *factors = filter.lines + transform->tables.frequencies[at] * filter.stride;
        gi_fft_point v[GI_FFT_MAX_RADIX];
        GI_UNROLL_RADIX
        for (int q = 0; q < radix; q++)
            v[q] = line[at + q];
        gi_fft_step(radix, false, true, v, NULL, 1);
        GI_UNROLL_RADIX
        for (int q = 0; q < radix; q++)
            v[q] = gi_complex_multiply(
                v[q],
                gi_complex_conjugate_if(filter.conjugates, gi_load_numbers(factors + q * stride)));
        gi_fft_step(radix, true, true, v, NULL, 1);
        GI_UNROLL_RADIX
        for (int q = 0; q < radix; q++)
            line[at + q] = v[q];
    }
}

static void gi_run_filter(const struct gi_transform *transform, int radix, gi_fft_point *line,
                          struct gi_span part)
{
    if (radix == 8)
        gi_filter_of_radix(8, transform, line, part);
    else if (radix == 5)
        gi_filter_of_radix(5, transform, line, part);
    else if (radix == 4)
        gi_filter_of_radix(4, transform, line, part);
    else if (radix == 3)
        gi_filter_of_radix(3, transform, line, part);
    else
        gi_filter_of_radix(2, transform, line, part);
}

/* The stages from `stage` on, over a part of the line in blocks of `block`; depth first while the
 * points overflow the cache. */
static void gi_run_stages(struct gi_transform *transform, enum gi_fft_direction direction,
                          int stage, gi_fft_point *line, struct gi_span part, int block)
{
    int radix = transform->stages->radices[stage], span = block / radix;
    if (span == 1 && transform->filter.lines) {
        gi_run_filter(transform, radix, line, part);
        return;
    }
    if (direction != GI_FFT_INVERSE)
        gi_run_stage(transform, stage, false, line + part.first, part.count, block);
    struct gi_span next = { part.first, part.count > GI_CACHED_POINTS ? span : part.count };
    for (; span > 1 && next.first < part.first + part.count; next.first += next.count)
        gi_run_stages(transform, direction, stage + 1, line, next, span);
    if (direction != GI_FFT_FORWARD)
        gi_run_stage(transform, stage, true, line + part.first, part.count, block);
}

static void gi_run_transform(struct gi_transform *transform, enum gi_fft_direction direction,
                             gi_fft_point *line)
{
    int length = transform->stages->length;
    gi_run_stages(transform, direction, 0, line, (struct gi_span){ 0, length }, length);
}

#endif

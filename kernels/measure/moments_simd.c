#include "kernels/measure/moments.h"
#include "kernels/simd.h"

enum { SUMS = 8 }; /* vectors in flight, to hide the latency of adds */

struct row {
    const float *pixels;
    int width;
    gi_vint largest_used; /* as the bits of a magnitude */
};

GI_INLINE gi_vint used_at(struct row row, int x)
{
    gi_vint is_used = ((gi_vint)gi_vload(row.pixels + x) & INT32_MAX) <= row.largest_used;
    return x + GI_LANES <= row.width ? is_used : is_used & (gi_vlanes() < row.width - x);
}

/* Adds each used pixel's distance from the centre, or its square, to its partial sum. The first
 * `plain` pixels, a multiple of GI_PARTIALS, are all used, so their sums stay in registers. */
GI_INLINE double sum_distances(struct row row, int plain, double centre, bool squared)
{
    double partials[GI_PARTIALS];
    for (int first = 0; first < GI_PARTIALS; first += SUMS * GI_F64_LANES) {
        gi_vdouble sums[SUMS] = { 0 };
        for (const float *at = row.pixels + first; at < row.pixels + plain; at += GI_PARTIALS) {
#pragma GCC unroll 8
            for (int i = 0; i < SUMS; i++) {
                gi_vdouble distance = gi_vload_widened(at + i * GI_F64_LANES) - centre;
                sums[i] += squared ? distance * distance : distance;
            }
        }
#pragma GCC unroll 8
        for (int i = 0; i < SUMS; i++)
            gi_vstore_f64(partials + first + i * GI_F64_LANES, sums[i]);
    }
    for (int x = plain; x < row.width; x += GI_LANES) {
        gi_vfloat pixels = gi_vselect(used_at(row, x), gi_vload(row.pixels + x), gi_vsplat(NAN));
#pragma GCC unroll 2
        for (int half = 0; half < 2; half++) {
            gi_vdouble value = gi_vwiden_half(pixels, half);
            gi_vdouble distance = (gi_vdouble)((gi_vlong)(value - centre) & (value == value));
            double *partial = partials + (unsigned)(x + half * GI_F64_LANES) % GI_PARTIALS;
            gi_vstore_f64(partial,
                          gi_vload_f64(partial) + (squared ? distance * distance : distance));
        }
    }
    /* gi_sum_partials, in vectors as far as they go. */
    int half = GI_PARTIALS / 2;
    for (; half >= GI_F64_LANES; half /= 2)
        for (int i = 0; i < half; i += GI_F64_LANES)
            gi_vstore_f64(partials + i,
                          gi_vload_f64(partials + i) + gi_vload_f64(partials + i + half));
    return gi_sum_partials(partials, 2 * half);
}

static struct gi_moments measure_row(struct row row)
{
    const gi_vint zero = { 0 };
    gi_vint counts = zero, lows = zero + INT32_MAX, highs = zero + INT32_MIN;
    for (int x = 0; x < row.width; x += GI_LANES) {
        gi_vint is_used = used_at(row, x);
        gi_vint keys = gi_vsigned_keys((gi_vint)gi_vload(row.pixels + x)) & is_used;
        counts -= is_used;
        lows = gi_vmin_int(lows, keys | (~is_used & INT32_MAX));
        highs = gi_vmax_int(highs, keys | (~is_used & INT32_MIN));
    }
    int32_t count = 0, lowest = INT32_MAX, highest = INT32_MIN;
    for (int i = 0; i < GI_LANES; i++) {
        count += counts[i];
        lowest = GI_MIN(lowest, lows[i]);
        highest = GI_MAX(highest, highs[i]);
    }
    int plain = count == row.width ? count / GI_PARTIALS * GI_PARTIALS : 0;
    double sum = sum_distances(row, plain, 0, false);
    return (struct gi_moments){ count, sum, sum_distances(row, plain, sum / count, true),
                                gi_from_signed_key(lowest), gi_from_signed_key(highest) };
}

void GI_SIMD_NAME(gi_moments)(const struct gi_call *call)
{
    const struct gi_plane *in = &call->in[0], *out = &call->out;
    int32_t largest = (int32_t)gi_float_bits(INFINITY) -
                      ((const struct gi_moments_args *)call->args)->finite_only;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++)
        *(struct gi_moments *)gi_plane_row(out, y) =
            measure_row((struct row){ gi_plane_row(in, y), in->width, (gi_vint){ 0 } + largest });
}

#include "kernels/objects/lane_bits.h"
#include "kernels/objects/run_measures.h"

enum { VECTORS = GI_RUN_PARTIALS / GI_F64_LANES };

/* Adds up each used pixel's distance from the centre, or its square. */
GI_INLINE double sum_distances(const float *pixels, int length, double centre, bool squared)
{
    gi_vdouble sums[VECTORS] = { 0 }, lanes = { 0 };
#pragma GCC unroll 8
    for (int i = 0; i < GI_F64_LANES; i++)
        lanes[i] = i;
    for (int x = 0; x < length; x += GI_RUN_PARTIALS) {
#pragma GCC unroll 4
        for (int i = 0; i < VECTORS; i++) {
            int first = x + i * GI_F64_LANES;
            gi_vdouble value = gi_vload_widened(pixels + first), distance = value - centre;
            gi_vlong is_used = (value == value) & (lanes < (double)(length - first));
            sums[i] += (gi_vdouble)((gi_vlong)(squared ? distance * distance : distance) & is_used);
        }
    }
    double partials[GI_RUN_PARTIALS];
    memcpy(partials, sums, sizeof partials);
    return gi_sum_run_partials(partials);
}

/* The least lane, by halves where the compiler can shuffle by a variable. */
GI_INLINE int32_t least_lane(gi_vint values)
{
#ifdef __clang__
    for (int lane = 1; lane < GI_LANES; lane++)
        values[0] = GI_MIN(values[0], values[lane]);
#else
#pragma GCC unroll 4
    for (int half = GI_LANES / 2; half > 0; half /= 2)
        values = gi_vmin_int(values, __builtin_shuffle(values, gi_vlanes() ^ half));
#endif
    return values[0];
}

GI_INLINE struct gi_moments moments_of(const float *pixels, int length)
{
    gi_vint lows = (gi_vint){ 0 } + INT32_MAX, inverted_highs = lows;
    int count = 0;
    for (int x = 0; x < length; x += GI_LANES) {
        gi_vfloat value = gi_vload(pixels + x);
        gi_vint is_used = (value == value) & (gi_vlanes() < length - x);
        gi_vint keys = gi_vsigned_keys((gi_vint)value);
        count += __builtin_popcount(gi_lane_bits(is_used));
        lows = gi_vmin_int(lows, gi_vselect_int(is_used, keys, lows));
        inverted_highs =
            gi_vmin_int(inverted_highs, gi_vselect_int(is_used, ~keys, inverted_highs));
    }
    double sum = sum_distances(pixels, length, 0, false);
    return (struct gi_moments){ count, sum, sum_distances(pixels, length, sum / count, true),
                                gi_from_signed_key(least_lane(lows)),
                                gi_from_signed_key(~least_lane(inverted_highs)) };
}

void GI_SIMD_NAME(gi_run_moments)(const struct gi_call *call)
{
    GI_EACH_ROW (y, call) {
        const float *pixels = gi_plane_row(&call->in[2], y);
        /* Runs are too scattered for the processor to foresee, but objects go on below them. */
        const float *below = gi_plane_row(&call->in[2], GI_MIN(y + 2, call->out.height - 1));
        const struct gi_run *run = gi_row_runs(&call->in[0], y);
        const struct gi_run *end = run + gi_row_header(&call->in[0], y)->count;
        struct gi_moments *list = call->in[1].data;
        for (list += gi_list_start(call, *(const uint32_t *)call->args, y); run < end; run++) {
            __builtin_prefetch(below + run->start);
            __builtin_prefetch(below + run->end);
            *list++ = moments_of(pixels + run->start, run->end - run->start);
        }
    }
}

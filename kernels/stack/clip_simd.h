/* gi_column_clip for a vector of pixels. The long sums run on all lanes together, with zero for the
 * ranks that a lane has dropped; the short steps between them go lane by lane. */
#ifndef GI_KERNELS_STACK_CLIP_SIMD_H
#define GI_KERNELS_STACK_CLIP_SIMD_H

#include "kernels/simd.h"
#include "kernels/stack/order.h"

static inline struct gi_column gi_column_of(const gi_vint *keys, int lane)
{
    return (struct gi_column){ (const int32_t *)keys + lane, GI_LANES };
}

struct gi_clipping {
    int first[GI_LANES], end[GI_LANES];
    double centre[GI_LANES], sums[GI_LANES], squares[GI_LANES];
};

/* Sums the distances from the centres, and their squares. */
static void gi_clip_sum(const gi_vint *keys, struct gi_clipping *clipping)
{
    /* All lanes have the ranks from `shared` up to `shared_end`, which then need no mask. */
    int shared = 0, shared_end = INT32_MAX, end = 0;
    gi_vlong firsts[2], ends[2];
    for (int i = 0; i < GI_LANES; i++) {
        shared = GI_MAX(shared, clipping->first[i]);
        shared_end = GI_MIN(shared_end, clipping->end[i]);
        end = GI_MAX(end, clipping->end[i]);
        firsts[i / GI_F64_LANES][i % GI_F64_LANES] = clipping->first[i];
        ends[i / GI_F64_LANES][i % GI_F64_LANES] = clipping->end[i];
    }
    gi_vdouble sums[2] = { 0 }, squares[2] = { 0 };
    gi_vdouble centres[2] = { gi_vload_f64(clipping->centre),
                              gi_vload_f64(clipping->centre + GI_F64_LANES) };
    for (int rank = 0; rank < end; rank++) {
        float samples[GI_LANES];
        gi_vstore(samples, (gi_vfloat)gi_vsigned_keys(keys[rank]));
#pragma GCC unroll 2
        for (int half = 0; half < 2; half++) {
            gi_vdouble distance = gi_vload_widened(samples + half * GI_F64_LANES) - centres[half];
            if (rank < shared || rank >= shared_end)
                distance =
                    (gi_vdouble)((gi_vlong)distance & (firsts[half] <= rank) & (ends[half] > rank));
            sums[half] += distance;
            squares[half] += distance * distance;
        }
    }
    memcpy(clipping->sums, sums, sizeof sums);
    memcpy(clipping->squares, squares, sizeof squares);
}

/* A lane that has converged would find the same bounds again, so it skips later rounds. */
static inline void gi_clip_pixels(const struct gi_stack_args *args, const gi_vint *keys, int depth,
                                  bool counts_rejected, float *result)
{
    struct gi_clipping clipping = { 0 };
    int counts[GI_LANES], unsettled = GI_LANES;
    double lows[GI_LANES], highs[GI_LANES];
    bool settled[GI_LANES] = { 0 };
    for (int i = 0; i < GI_LANES; i++) {
        counts[i] = clipping.end[i] = gi_column_count(gi_column_of(keys, i), depth);
        lows[i] = -INFINITY, highs[i] = INFINITY;
    }
    for (int round = 0; round < args->iterations && unsettled > 0; round++) {
        for (int i = 0; i < GI_LANES; i++)
            if (!settled[i] && clipping.first[i] < clipping.end[i])
                clipping.centre[i] =
                    gi_column_median(gi_column_of(keys, i), clipping.first[i], clipping.end[i]);
        gi_clip_sum(keys, &clipping);
        for (int i = 0; i < GI_LANES; i++) {
            if (settled[i])
                continue;
            int before = clipping.end[i] - clipping.first[i];
            double reach =
                args->sigma * gi_deviation_of(clipping.sums[i], clipping.squares[i], before);
            lows[i] = clipping.centre[i] - reach, highs[i] = clipping.centre[i] + reach;
            gi_column_narrow(gi_column_of(keys, i), lows[i], highs[i], &clipping.first[i],
                             &clipping.end[i]);
            settled[i] = clipping.end[i] - clipping.first[i] == before ||
                         clipping.end[i] == clipping.first[i];
            unsettled -= settled[i];
        }
    }
    for (int i = 0; i < GI_LANES; i++) {
        clipping.first[i] = 0, clipping.end[i] = counts[i], clipping.centre[i] = 0;
        gi_column_narrow(gi_column_of(keys, i), lows[i], highs[i], &clipping.first[i],
                         &clipping.end[i]);
    }
    gi_clip_sum(keys, &clipping);
    for (int i = 0; i < GI_LANES; i++) {
        int kept = clipping.end[i] - clipping.first[i];
        result[i] = counts_rejected ? (float)(counts[i] - kept) : (float)(clipping.sums[i] / kept);
    }
}

#endif

/* Vectors find the counters of a segment's samples, without a branch for each, and then a plain
 * loop counts. In the later rounds, vectors in which no sample has a wanted prefix are dropped. */
#include "kernels/measure/select.h"
#include "kernels/simd.h"

enum {
    SEGMENT = 512,
    IS_COUNTED = 1 << 16, /* beside a counter's index. Samples that are not counted add 0. */
};

typedef uint32_t vunsigned __attribute__((vector_size(sizeof(gi_vint))));

/* `is_first_round` must be a constant. Returns how many entries it wrote. */
GI_INLINE int find_counters(const struct gi_selection *selection, const float *samples, int count,
                            bool is_first_round, uint32_t *entries)
{
    int32_t largest_used = (int32_t)gi_float_bits(INFINITY) - selection->finite_only;
    uint32_t settled = gi_settled_bits(selection->round);
    int shift = gi_digit_shift(selection->round), written = 0;
    for (int x = 0; x < count; x += GI_LANES) {
        gi_vint bits = (gi_vint)gi_vload(samples + x);
        gi_vint is_counted = ((bits & INT32_MAX) <= largest_used) & (gi_vlanes() < count - x);
        vunsigned keys = (vunsigned)(bits ^ (bits >> 31 | INT32_MIN));
        /* Most samples have the same first digit. Spreading them over the targets' counters keeps
         * each addition from waiting for the last. */
        gi_vint targets = gi_vlanes() & (GI_SELECT_TARGETS - 1);
        if (!is_first_round) {
            gi_vint is_wanted = { 0 };
#pragma GCC unroll 4
            for (int target = GI_SELECT_TARGETS - 1; target >= 0; target--) {
                gi_vint matches = (keys & settled) == selection->prefixes[target];
                targets = (matches & target) | (~matches & targets);
                is_wanted |= matches;
            }
            is_counted &= is_wanted;
        }
        gi_vint found = (targets << GI_DIGIT_BITS) | (gi_vint)((keys & ~settled) >> shift) |
                        (is_counted & IS_COUNTED);
#ifdef __AVX512F__
        __mmask16 lanes = _mm512_movepi32_mask((__m512i)is_counted);
        _mm512_storeu_si512(entries + written, _mm512_maskz_compress_epi32(lanes, (__m512i)found));
        written += __builtin_popcount(lanes);
#else
        memcpy(entries + written, &found, sizeof found);
        written += is_first_round || gi_vany(is_counted) ? GI_LANES : 0;
#endif
    }
    return written;
}

void GI_SIMD_NAME(gi_count_digits)(const struct gi_call *call)
{
    const struct gi_selection selection = *(const struct gi_selection *)call->args;
    const struct gi_plane *out = &call->out;
    uint64_t *counts = call->counts;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        const float *row = gi_plane_row(&call->in[0], y);
        for (int x = 0; x < out->width; x += SEGMENT) {
            uint32_t entries[SEGMENT];
            int length = GI_MIN(out->width - x, SEGMENT);
            int count = selection.round == 0
                            ? find_counters(&selection, row + x, length, true, entries)
                            : find_counters(&selection, row + x, length, false, entries);
#pragma GCC unroll 4
            for (int i = 0; i < count; i++)
                counts[entries[i] % IS_COUNTED] += entries[i] / IS_COUNTED;
        }
    }
}

/* Vectors check a stretch of a row and find its bins. The counting has to go one by one. */
#include "kernels/objects/lane_bits.h"
#include "kernels/objects/survey.h"

enum { STRETCH = 512 };

void GI_SIMD_NAME(gi_survey)(const struct gi_call *call)
{
    const struct gi_survey_args args = *(const struct gi_survey_args *)call->args;
    struct gi_survey *survey = (struct gi_survey *)call->counts;
    const gi_vint zero = { 0 };
    gi_vint lows = zero + INT32_MAX, highs = zero + INT32_MIN, fractions = zero;
    GI_EACH_ROW (y, call) {
        const float *pixels = gi_plane_row(&call->in[0], y);
        for (int left = 0; left < call->out.width; left += STRETCH) {
            int count = GI_MIN(STRETCH, call->out.width - left);
            int32_t bins[STRETCH];
            gi_vint left_out = zero; /* they are counted in bin 0, and then taken off again */
            for (int i = 0; i < count; i += GI_LANES) {
                gi_prefetch_ahead(pixels + left + i);
                gi_vfloat value = gi_vload(pixels + left + i);
                gi_vint is_used =
                    (value >= args.low) & (value <= args.high) & (gi_vlanes() < count - i);
                gi_vint keys = gi_vsigned_keys((gi_vint)value);
                lows = gi_vmin_int(lows, gi_vselect_int(is_used, keys, lows));
                highs = gi_vmax_int(highs, gi_vselect_int(is_used, keys, highs));
                gi_vint fits = (gi_vfloat)((gi_vint)value & INT32_MAX) < 0x1p31f;
                gi_vint whole =
                    __builtin_convertvector((gi_vfloat)((gi_vint)value & is_used & fits), gi_vint);
                fractions |= is_used & (__builtin_convertvector(whole, gi_vfloat) != value);
                left_out -= ~is_used;
                whole &= GI_WHOLE_BINS - 1;
                memcpy(bins + i, &whole, sizeof whole);
            }
            if (survey->has_fractions || gi_lane_bits(fractions)) {
                survey->has_fractions = 1;
                continue;
            }
#pragma GCC unroll 4
            for (int i = 0; i < GI_ROUND_UP(count, GI_LANES); i++)
                survey->counts[bins[i]]++;
            for (int i = 0; i < GI_LANES; i++)
                survey->counts[0] -= (uint64_t)left_out[i];
        }
    }
    for (int i = 0; i < GI_LANES; i++) {
        if (lows[i] <= highs[i]) {
            gi_survey_include(survey, gi_from_signed_key(lows[i]));
            gi_survey_include(survey, gi_from_signed_key(highs[i]));
        }
    }
}

/* After the first round few samples match a prefix, so whole vectors are passed over. */
#include "kernels/measure/select.h"
#include "kernels/simd.h"

GI_INLINE bool any_matches(const struct gi_selection *selection, gi_vfloat values)
{
    gi_vint bits = (gi_vint)values, matches = { 0 };
    gi_vint prefixes =
        (bits ^ ((bits >> 31) | INT32_MIN)) & (int32_t)gi_settled_bits(selection->round);
    for (int target = 0; target < GI_SELECT_TARGETS; target++)
        matches |= prefixes == (int32_t)selection->prefixes[target];
    return gi_vany(matches);
}

void GI_SIMD_NAME(gi_count_digits)(const struct gi_call *call)
{
    const struct gi_selection selection = *(const struct gi_selection *)call->args;
    const struct gi_plane *out = &call->out;
    int width = out->width;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        const float *row = gi_plane_row(&call->in[0], y);
        for (int x = 0; x < width; x += GI_LANES) {
            if (selection.round > 0 && !any_matches(&selection, gi_vload(row + x)))
                continue;
            for (int i = x; i < GI_MIN(x + GI_LANES, width); i++) {
                int place = gi_digit_place(&selection, row[i]);
                if (place >= 0)
                    call->counts[place]++;
            }
        }
    }
}

#include "kernels/measure/select.h"

void gi_count_digits_reference(const struct gi_call *call)
{
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        const float *row = gi_plane_row(&call->in[0], y);
        for (int x = 0; x < out->width; x++) {
            int place = gi_digit_place(call->args, row[x]);
            if (place >= 0)
                call->counts[place]++;
        }
    }
}

const struct gi_kernel gi_count_digits_kernel = {
    .name = "select",
    .cpu = GI_CPU_PATHS(gi_count_digits),
    .cuda = GI_CUDA_PATH(gi_count_digits),
};

static double position(const struct gi_selection *selection, int percentile)
{
    return gi_percentile_rank(selection->percentiles[percentile], selection->sample_count);
}

/* Also adds the first round's counts together, into `merged`. */
static void aim(struct gi_selection *selection, const uint64_t *counts, uint64_t *merged)
{
    uint64_t total = 0;
    for (int digit = 0; digit < GI_DIGITS; digit++) {
        uint64_t sum = 0;
#pragma GCC unroll 4
        for (int target = 0; target < GI_SELECT_TARGETS; target++)
            sum += counts[target * GI_DIGITS + digit];
        total += merged[digit] = sum;
    }
    selection->sample_count = total;
    for (int target = 0; target < GI_SELECT_TARGETS && selection->sample_count > 0; target++) {
        double at = position(selection, target / 2);
        selection->ranks[target] = (uint64_t)(target % 2 ? ceil(at) : floor(at));
    }
}

void gi_selection_advance(struct gi_selection *selection, const uint64_t *counts)
{
    uint64_t merged[GI_DIGITS];
    if (selection->round == 0) {
        aim(selection, counts, merged);
        counts = merged;
    }
    const struct gi_selection before = *selection;
    for (int target = 0; target < GI_SELECT_TARGETS; target++) {
        size_t shared = 0;
        while (before.prefixes[shared] != before.prefixes[target])
            shared++;
        const uint64_t *own = counts + shared * GI_DIGITS;
        uint32_t digit = 0;
        for (; digit + 1 < GI_DIGITS && selection->ranks[target] >= own[digit]; digit++)
            selection->ranks[target] -= own[digit];
        selection->prefixes[target] |= digit << gi_digit_shift(selection->round);
    }
    selection->round++;
}

double gi_selection_result(const struct gi_selection *selection, int percentile)
{
    if (selection->sample_count == 0)
        return NAN;
    const uint32_t *keys = selection->prefixes + 2 * (size_t)percentile;
    return gi_between(gi_from_sort_key(keys[0]), gi_from_sort_key(keys[1]),
                      position(selection, percentile));
}

#include "core/run/transfer.h"

bool gi_clear_counts(struct gi_lane *lane, size_t count, struct gi_block *counts,
                     struct gi_error *err)
{
    *counts = (struct gi_block){ .row_bytes = count * sizeof(uint64_t), .rows = 1 };
    return lane->api->reserve(lane, GI_SLOT_COUNTS, counts, err) &&
           lane->api->clear(lane, *counts, err);
}

bool gi_bring_home(struct gi_lane *lane, int staging, struct gi_block *block, struct gi_error *err)
{
    if (lane->on_host)
        return true;
    struct gi_block from = *block;
    block->pitch = from.row_bytes;
    block->data = lane->api->staging(lane, staging, from.row_bytes, err);
    return block->data && lane->api->copy(lane, GI_TO_HOST, *block, from, err);
}

bool gi_copy_view(struct gi_lane *lane, enum gi_direction direction, const struct gi_view *to,
                  const struct gi_view *from, struct gi_error *err)
{
    for (int channel = 0; channel < to->channels; channel++)
        if (!lane->api->copy(lane, direction, gi_view_block(to, channel),
                             gi_view_block(from, channel), err))
            return false;
    return true;
}

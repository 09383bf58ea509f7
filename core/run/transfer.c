#include "core/run/transfer.h"

bool gi_clear_counts(struct gi_queue *queue, size_t count, struct gi_block *counts,
                     struct gi_error *err)
{
    *counts = (struct gi_block){ .row_bytes = count * sizeof(uint64_t), .rows = 1 };
    return queue->api->reserve(queue, GI_SLOT_COUNTS, counts, err) &&
           queue->api->clear(queue, *counts, err);
}

bool gi_download(struct gi_queue *queue, int staging, struct gi_block *block, struct gi_error *err)
{
    if (queue->on_host)
        return true;
    struct gi_block from = *block;
    block->pitch = from.row_bytes;
    block->data = queue->api->staging(queue, staging, from.row_bytes, err);
    return block->data && queue->api->copy(queue, GI_TO_HOST, *block, from, err);
}

bool gi_copy_view(struct gi_queue *queue, enum gi_direction direction, const struct gi_view *to,
                  const struct gi_view *from, struct gi_error *err)
{
    for (int channel = 0; channel < to->channels; channel++)
        if (!queue->api->copy(queue, direction, gi_view_block(to, channel),
                              gi_view_block(from, channel), err))
            return false;
    return true;
}

bool gi_stage_view(struct gi_queue *queue, int staging, const struct gi_view *view,
                   struct gi_view *staged, struct gi_error *err)
{
    *staged = *view;
    staged->plane.pitch = view->row_bytes;
    staged->channel_stride = view->row_bytes * (size_t)view->plane.rows.count;
    staged->plane.data =
        queue->api->staging(queue, staging, staged->channel_stride * (size_t)view->channels, err);
    return staged->plane.data != NULL;
}

bool gi_download_view(struct gi_queue *queue, const struct gi_view *view, struct gi_view *host,
                      struct gi_error *err)
{
    *host = *view;
    return queue->on_host ||
           (gi_stage_view(queue, GI_STAGING_RESULT, view, host, err) &&
            gi_copy_view(queue, GI_TO_HOST, host, view, err) && queue->api->finish(queue, err));
}

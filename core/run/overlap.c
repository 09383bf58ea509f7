#include "core/run/overlap.h"

static size_t row_stride(const struct gi_view *view)
{
    return view->row_bytes * (size_t)view->channels;
}

static void copy_rows(const struct gi_overlap *overlap, struct gi_rows held, struct gi_rows rows,
                      const struct gi_view *view, bool into_view)
{
    for (int y = rows.first; y < rows.first + rows.count; y++) {
        char *materialized =
            (char *)overlap->buffer.data + (size_t)(y - held.first) * row_stride(view);
        for (int channel = 0; channel < view->channels;
             channel++, materialized += view->row_bytes) {
            struct gi_plane plane = gi_view_plane(view, channel);
            void *row = gi_plane_row(&plane, y);
            memcpy(into_view ? row : materialized, into_view ? materialized : row, view->row_bytes);
        }
    }
}

bool gi_overlap_trade(struct gi_overlap *overlap, struct gi_rows *held, int fresh_from,
                      const struct gi_view *view, int most, struct gi_error *err)
{
    struct gi_rows rows = view->plane.rows;
    copy_rows(overlap, *held, (struct gi_rows){ rows.first, fresh_from - rows.first }, view, true);

    int end = rows.first + rows.count;
    int shared = end > overlap->end ? GI_MAX(overlap->end - rows.first, 0) : 0;
    overlap->end = end;
    held->count = GI_MIN(shared, most);
    held->first = end - held->count;
    if (held->count == 0)
        return true;
    if (!gi_buffer_reserve(&overlap->buffer, (size_t)held->count * row_stride(view), err))
        return false;
    copy_rows(overlap, *held, *held, view, false);
    return true;
}

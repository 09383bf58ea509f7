/* A band in memory: the same rows of every channel. */
#ifndef GI_CORE_RUN_VIEW_H
#define GI_CORE_RUN_VIEW_H

#include "core/backend/backend.h"

struct gi_view {
    struct gi_plane plane; /* of channel 0 */
    size_t channel_stride, row_bytes;
    int channels;
    int first_column;  /* as in struct gi_call */
    bool holds_uint16; /* uint16 samples as they were read, for formulas to convert */
};

/* One channel pairs with every channel. */
static inline struct gi_plane gi_view_plane(const struct gi_view *view, int channel)
{
    struct gi_plane plane = view->plane;
    if (view->channels > 1)
        plane.data = (char *)plane.data + (size_t)channel * view->channel_stride;
    return plane;
}

/* Some of the rows that it holds. */
static inline struct gi_view gi_view_rows(struct gi_view view, struct gi_rows rows)
{
    view.plane.data = gi_plane_row(&view.plane, rows.first);
    view.plane.rows = rows;
    return view;
}

/* One of the frames that lie in a view as further channels. A view without data stays so. */
static inline struct gi_view gi_view_part(struct gi_view view, int rank, int channels)
{
    if (view.plane.data)
        view.plane.data =
            (char *)view.plane.data + (size_t)rank * (size_t)channels * view.channel_stride;
    view.channels = channels;
    return view;
}

static inline struct gi_block gi_view_block(const struct gi_view *view, int channel)
{
    return (struct gi_block){ gi_view_plane(view, channel).data, view->plane.pitch, view->row_bytes,
                              (size_t)view->plane.rows.count };
}

static inline struct gi_shape gi_view_shape(const struct gi_view *view)
{
    return (struct gi_shape){ view->plane.width, view->plane.height, view->channels };
}

/* A view of a block that has room for `capacity` rows of each channel. */
static inline struct gi_view gi_view_of(struct gi_block block, struct gi_shape shape,
                                        struct gi_rows rows, int capacity)
{
    return (
        struct gi_view){ .plane = { block.data, block.pitch, shape.width, shape.height, rows, 0 },
                         .channel_stride = block.pitch * (size_t)capacity,
                         .row_bytes = block.row_bytes,
                         .channels = shape.channels };
}

/* Rows off the frame wrap round. This gives the part of `rows`, from `y` on, up to the next wrap.
 */
static inline struct gi_rows gi_rows_piece(struct gi_rows rows, int y, int height)
{
    int first = (y % height + height) % height;
    return (struct gi_rows){ first, GI_MIN(rows.first + rows.count - y, height - first) };
}

#endif

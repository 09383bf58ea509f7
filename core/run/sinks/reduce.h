/* The sinks that combine frames: a fold takes one at a time, and a gather all at once. */
#ifndef GI_CORE_RUN_SINKS_REDUCE_H
#define GI_CORE_RUN_SINKS_REDUCE_H

#include "core/run/worker.h"

gi_band_fn gi_fold_band, gi_gather_band;

/* Puts the rows and columns of `place` from one of the job's members there. */
bool gi_gather_frame(struct gi_worker *worker, int member, const struct gi_view *place,
                     struct gi_error *err);

/* One of the frames in a view that holds these rows of several. */
static inline struct gi_view gi_gathered_view(const struct gi_view *all, int frame,
                                              struct gi_rows rows)
{
    int first = rows.first + frame * gi_gathered_rows(rows.count);
    struct gi_view view = gi_view_rows(*all, (struct gi_rows){ first, rows.count });
    view.plane.rows = rows;
    return view;
}

#endif

/* The rows of a computed item that one band shares with the next, because a window reads it.
 * Short bands would otherwise spend much of their time on working those out twice. */
#ifndef GI_CORE_RUN_OVERLAP_H
#define GI_CORE_RUN_OVERLAP_H

#include "core/base/memory.h"
#include "core/run/view.h"

/* Of one item of one frame, on the host. Start it zeroed. */
struct gi_overlap {
    struct gi_buffer buffer;
    int end; /* of the rows that the last band needed */
};

/* Fills in the rows of `view` before `fresh_from`, which are among those `held`. Then holds its
 * last rows instead: as many as it shares with the band before, up to `most`. */
bool gi_overlap_trade(struct gi_overlap *overlap, struct gi_rows *held, int fresh_from,
                      const struct gi_view *view, int most, struct gi_error *err);

#endif

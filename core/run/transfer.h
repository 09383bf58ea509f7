/* What a worker uses its lane's numbered buffers for, and small moves between them. */
#ifndef GI_CORE_RUN_TRANSFER_H
#define GI_CORE_RUN_TRANSFER_H

#include "core/run/view.h"

/* The lane's buffers. */
enum {
    GI_SLOT_TEMP,
    GI_SLOT_SAMPLES, /* a file's rows, on their way in or out */
    GI_SLOT_COUNTS,
    GI_SLOT_ROUNDED,
    GI_SLOT_TOTALS, /* two: a fold's ping-pong, or a gathering's frames and result */
    GI_SLOT_BANDS = GI_SLOT_TOTALS + 2,
};

/* The lane's staging buffers. */
enum {
    GI_STAGING_ROUNDED,
    GI_STAGING_RESULT, /* two, so that one piece is written while the next comes home */
    /* One for each read of the stage, and then one for each fetch. */
    GI_STAGING_LEAVES = GI_STAGING_RESULT + 2,
};

/* Gives zeroed room for a kernel's counts. */
bool gi_clear_counts(struct gi_queue *queue, size_t count, struct gi_block *counts,
                     struct gi_error *err);

/* Points a block of one row to host memory, which has its contents once the lane has finished. */
bool gi_download(struct gi_queue *queue, int staging, struct gi_block *block, struct gi_error *err);

/* One channel goes to every channel. */
bool gi_copy_view(struct gi_queue *queue, enum gi_direction direction, const struct gi_view *to,
                  const struct gi_view *from, struct gi_error *err);

#endif

/* The uses of a queue's numbered buffers, and copies between them and the host. */
#ifndef GI_CORE_RUN_TRANSFER_H
#define GI_CORE_RUN_TRANSFER_H

#include "core/run/view.h"

/* Buffers on the device. */
enum {
    GI_SLOT_TEMP,
    GI_SLOT_SAMPLES, /* a file's rows, on their way in or out */
    GI_SLOT_COUNTS,
    GI_SLOT_ROUNDED,
    GI_SLOT_ARENA,
    GI_SLOT_TOTALS, /* two: a fold's ping-pong, or a gather's frames and result */
    GI_SLOT_BANDS = GI_SLOT_TOTALS + 2,
};

/* Staging buffers on the host. */
enum {
    GI_STAGING_ROUNDED,
    GI_STAGING_ARENA,
    GI_STAGING_RESULT, /* two, so that one chunk is written while the next downloads */
    /* One for each read of the stage, and then one for each fetch. */
    GI_STAGING_SOURCES = GI_STAGING_RESULT + 2,
};

/* Gives zeroed room for a kernel's counts. */
bool gi_clear_counts(struct gi_queue *queue, size_t count, struct gi_block *counts,
                     struct gi_error *err);

/* Queues the download of a block of one row, and points the block to the copy. The copy is complete
 * once the queue has finished. */
bool gi_download(struct gi_queue *queue, int staging, struct gi_block *block, struct gi_error *err);

/* Makes room on the host for a copy of a view on the device. */
bool gi_stage_view(struct gi_queue *queue, int staging, const struct gi_view *view,
                   struct gi_view *staged, struct gi_error *err);
/* Waits for the queue. `host` is the view itself on the CPU, and otherwise a copy. */
bool gi_download_view(struct gi_queue *queue, const struct gi_view *view, struct gi_view *host,
                      struct gi_error *err);

/* A source of one channel is copied to every channel. */
bool gi_copy_view(struct gi_queue *queue, enum gi_direction direction, const struct gi_view *to,
                  const struct gi_view *from, struct gi_error *err);

#endif

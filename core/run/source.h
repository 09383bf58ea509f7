/* Where a band starts: rows of a file or of a materialized frame, brought to the worker's device.
 */
#ifndef GI_CORE_RUN_SOURCE_H
#define GI_CORE_RUN_SOURCE_H

#include "core/run/worker.h"

/* `view` comes with room for the rows. Both may point it to where the rows already are instead. */
bool gi_band_read(struct gi_worker *worker, const struct gi_instruction *instruction, int position,
                  struct gi_view *view, struct gi_error *err);
bool gi_band_fetch(struct gi_worker *worker, int job, int rank, int staging, struct gi_view *view,
                   struct gi_error *err);

/* The frame that a job stored, if it is on the worker's device; otherwise a view without data. For
 * `rank`, see gi_node_rank. */
bool gi_stored_frame(struct gi_worker *worker, int job, int rank, struct gi_view *whole,
                     struct gi_error *err);

/* Gives the rows in their stored type, in host memory that lasts until the instruction's next read.
 */
bool gi_band_read_samples(struct gi_worker *worker, const struct gi_instruction *instruction,
                          int position, struct gi_rows rows, struct gi_span columns,
                          struct gi_block *samples, struct gi_error *err);

#endif

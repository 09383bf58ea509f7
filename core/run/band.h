/* Runs a stage's instructions on one band. */
#ifndef GI_CORE_RUN_BAND_H
#define GI_CORE_RUN_BAND_H

#include "core/run/launch.h"

/* Computes these rows for one of the job's members. `place`, if not NULL, is a view of just those
 * rows, where the caller would like them. `result` says where they are. */
bool gi_band_compute(struct gi_worker *worker, int member, struct gi_rows rows,
                     const struct gi_view *place, struct gi_view *result, struct gi_error *err);

#endif

/* The sink that stores a frame for later stages. */
#ifndef GI_CORE_RUN_SINKS_MATERIALIZE_H
#define GI_CORE_RUN_SINKS_MATERIALIZE_H

#include "core/run/worker.h"

gi_band_fn gi_materialize_band;

/* Copies the rows into the current job's store, unless they were computed there. */
bool gi_band_store(struct gi_worker *worker, const struct gi_view *view, struct gi_error *err);

#endif

/* The sinks that combine frames: a fold takes one at a time, and a gather all at once. */
#ifndef GI_CORE_RUN_SINKS_REDUCE_H
#define GI_CORE_RUN_SINKS_REDUCE_H

#include "core/run/worker.h"

gi_band_fn gi_fold_band, gi_gather_band;

#endif

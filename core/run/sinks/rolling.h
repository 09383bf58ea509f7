/* The sink of `rolling`: gathers a band of every frame that a job's windows cover, and stores the
 * results of the job and of its followers. */
#ifndef GI_CORE_RUN_SINKS_ROLLING_H
#define GI_CORE_RUN_SINKS_ROLLING_H

#include "core/run/worker.h"

gi_band_fn gi_rolling_band;

#endif

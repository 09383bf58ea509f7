/* The sink that packs bands to the output's sample type and hands them to its writer. */
#ifndef GI_CORE_RUN_SINKS_SAVE_H
#define GI_CORE_RUN_SINKS_SAVE_H

#include "core/run/worker.h"

bool gi_save_rows(struct gi_worker *worker, struct gi_rows rows, struct gi_error *err);

#endif

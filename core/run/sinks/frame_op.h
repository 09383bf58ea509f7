/* The sink that runs a frame operation, on whole frames that it puts together from the stage's
 * bands. */
#ifndef GI_CORE_RUN_SINKS_FRAME_OP_H
#define GI_CORE_RUN_SINKS_FRAME_OP_H

#include "core/run/worker.h"

bool gi_run_frame_op(struct gi_worker *worker, struct gi_error *err);

#endif

/* Runs a frame operation on a queue, by providing the functions of its gi_frame_call. */
#ifndef GI_CORE_BACKEND_FRAME_RUNNER_H
#define GI_CORE_BACKEND_FRAME_RUNNER_H

#include "core/backend/arena.h"

GI_BEGIN_C

struct gi_frame_runner {
    /* gi_frame_runner_init sets its functions. The caller sets the rest, and `each_band` if the
     * operation streams. */
    struct gi_frame_call call;
    struct gi_arena *arena;     /* open */
    struct gi_records *records; /* one for each result; the caller frees their values */
    /* Optional. Once it gives true, the run fails without an error. */
    bool (*is_stopping)(struct gi_frame_runner *runner);

    bool failed;
    bool refused;        /* the operation failed the frame, and the arena's error has its cause */
    const char *warning; /* the first, or NULL */
};

void gi_frame_runner_init(struct gi_frame_runner *runner, struct gi_arena *arena);

/* Runs the operation, and waits for the queue. */
bool gi_frame_runner_run(struct gi_frame_runner *runner, const struct gi_frame_op *op);

GI_END_C

#endif

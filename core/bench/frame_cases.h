/* The frame operations that `gpuimg bench` times. They are slow, and have sizes of their own, so
 * they run only when their `op` is named. */
#ifndef GI_CORE_BENCH_FRAME_CASES_H
#define GI_CORE_BENCH_FRAME_CASES_H

#include "core/bench/frame_trial.h"
#include "core/bench/measure.h"

struct gi_bench_frame_case {
    const char *label, *op;
    const struct gi_frame_op *frame_op;
    const void *args;
    int side;      /* of the frames, unless a size is given */
    int depth;     /* of a volume; 0 means a frame */
    int gpu_batch; /* so many frames go through a GPU at once, to overflow its cache; or 0 */
    struct gi_size
        weights_size; /* of a second input, which has as many slices as rows in a volume */
    void (*draw)(float *samples, struct gi_size size); /* one frame; NULL means noise */
};

/* Grouped by operation. Ends with a NULL label. */
extern const struct gi_bench_frame_case gi_bench_frame_cases[];

/* The first case of an operation, or NULL. */
const struct gi_bench_frame_case *gi_bench_frame_case_of(const char *op);

/* As gi_bench_measure. A case that needs more than `budget` bytes is unavailable. */
bool gi_bench_measure_frames(const struct gi_bench_frame_case *, struct gi_size, struct gi_queue *,
                             uint64_t budget, struct gi_bench_row *, struct gi_error *);

#endif

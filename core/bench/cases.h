/* What `gpuimg bench` times. */
#ifndef GI_CORE_BENCH_CASES_H
#define GI_CORE_BENCH_CASES_H

#include "core/bench/study/study.h"

/* A kernel on float32 planes that reads no rows outside the frame. */
struct gi_bench_case {
    const char *label;
    const char *op;
    const struct gi_kernel *kernel; /* NULL for the plain copy */
    const void *args;
    int inputs;
    const struct gi_study *studies; /* GPU variants to time as well; may be NULL */
    int shrink;                     /* divides the frames' sides, unless it is 0 */
    int least_side;                 /* the kernel's minimum; smaller frames are enlarged */
    int depth;                      /* the number of frames that a stack kernel combines */
    const float *weights;           /* the kernel's last input; may be NULL */
    struct gi_size weights_size;
    void (*prepare)(struct gi_bench_case *); /* computes the weights; may be NULL */
};

extern const struct gi_bench_case gi_bench_copy;
/* Grouped by operation. Ends with a NULL label. */
extern const struct gi_bench_case gi_bench_cases[];

/* Whether the case belongs to the operation. NULL matches every case. */
bool gi_bench_case_matches(const struct gi_bench_case *bench_case, const char *op);

#endif

/* What `gpuimg bench` times. */
#ifndef GI_CORE_BENCH_CASES_H
#define GI_CORE_BENCH_CASES_H

#include "core/bench/study/study.h"

/* A kernel with float32 planes that needs no rows off the frame. */
struct gi_bench_case {
    const char *label;
    const char *op;
    const struct gi_kernel *kernel; /* NULL for the plain copy */
    const void *args;
    int inputs;
    const struct gi_study *studies; /* more to time on a GPU; may be NULL */
    int shrink;                     /* divides the frames' sides, unless it is 0 */
    int least_side;                 /* that the kernel takes; smaller frames are enlarged */
    int depth;                      /* of a kernel that gathers */
    const float *table;             /* the last input, of a kernel that takes one */
    struct gi_size weights_size;
    void (*prepare)(struct gi_bench_case *); /* fills in the table; may be NULL */
};

extern const struct gi_bench_case gi_bench_copy;
/* An operation's cases stand together. Ends with a NULL label. */
extern const struct gi_bench_case gi_bench_cases[];

/* Whether the case belongs to the operation. All belong to NULL. */
bool gi_bench_case_matches(const struct gi_bench_case *bench_case, const char *op);

#endif

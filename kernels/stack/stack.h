/* The keys of `stack` and `rolling`, which are also the args of their kernels. */
#ifndef GI_KERNELS_STACK_STACK_H
#define GI_KERNELS_STACK_STACK_H

#include "kernels/op.h"

/* `rolling` has the first five. */
enum gi_stack_method {
    GI_STACK_MEAN,
    GI_STACK_SUM,
    GI_STACK_MEDIAN,
    GI_STACK_MIN,
    GI_STACK_MAX,
    GI_STACK_STD,
    GI_STACK_PERCENTILE,
    GI_STACK_COUNT,
    GI_STACK_SIGMA_CLIP,
};

struct gi_stack_args {
    int method;    /* enum gi_stack_method */
    int omits_nan; /* these three are choices, of two each */
    int uses_mad;
    int trails;
    struct gi_grouping grouping;
    int ddof, iterations;
    double q, sigma;
    struct gi_operand rejected;
    struct {
        bool ddof, q, sigma, iterations, spread;
    } given;
};

static inline bool gi_stack_keeps_units(const void *args)
{
    int method = ((const struct gi_stack_args *)args)->method;
    return method != GI_STACK_SUM && method != GI_STACK_STD && method != GI_STACK_COUNT;
}

#endif

/* The keys that tie an output to its reference. Only `gpuimg check` acts on them. */
#ifndef GI_CORE_PIPELINE_EXPECT_H
#define GI_CORE_PIPELINE_EXPECT_H

#include <math.h>

#include "kernels/op.h"

struct gi_tolerance {
    double atol, rtol, ulp;
    struct gi_portion max_bad;
};

struct gi_expectation {
    const char *path; /* or NULL */
    struct gi_tolerance tolerance;
};

/* `at` is the offset of a struct gi_expectation in the operation's args. */
#define GI_TOLERANCE_PARAM(at, key, kind, text)                                                    \
    {                                                                                              \
        .name = #key, .type = (kind),                                                              \
        .offset = (at) + offsetof(struct gi_expectation, tolerance.key),                           \
        .max = (kind) == GI_PARAM_NUMBER ? INFINITY : 0, .default_value = "0", .not_hashed = true, \
        .help = "for check: " text                                                                 \
    }

#define GI_EXPECT_PARAMS(at)                                                                      \
    { .name = "expect",                                                                           \
      .type = GI_PARAM_TEMPLATE,                                                                  \
      .offset = (at) + offsetof(struct gi_expectation, path),                                     \
      .not_hashed = true,                                                                         \
      .help = "for check: the path of the reference" },                                           \
        GI_TOLERANCE_PARAM(at, atol, GI_PARAM_NUMBER, "the absolute tolerance"),                  \
        GI_TOLERANCE_PARAM(at, rtol, GI_PARAM_NUMBER, "the tolerance relative to the reference"), \
        GI_TOLERANCE_PARAM(at, ulp, GI_PARAM_NUMBER, "the tolerance in float32 steps"),           \
        GI_TOLERANCE_PARAM(at, max_bad, GI_PARAM_PORTION, "samples of each file that may fail")

#endif

/* `gpuimg check`: runs pipelines, and compares their outputs with references. */
#ifndef GI_CORE_COMPARE_CHECK_H
#define GI_CORE_COMPARE_CHECK_H

#include "core/compare/comparison.h"
#include "core/pipeline/pipeline.h"
#include "core/plan/settings.h"

/* Tolerances from the command line. Each flag says that it overrides the pipeline's key. */
struct gi_override {
    struct gi_tolerance tolerance;
    bool atol, rtol, ulp, max_bad;
};

/* The caller sets the fields down to `interrupt`, and zeroes the rest. */
struct gi_check {
    struct gi_comparing *comparing;
    const struct gi_settings *settings;
    struct gi_override override;
    struct gi_comparisons *list;
    const atomic_int *interrupt; /* as in struct gi_callbacks */

    struct gi_messages warnings;
    char **claimed; /* the resolved paths of all inputs, outputs and references so far */
    size_t claimed_count;
};

/* Fails if no step of the pipeline has `expect`. */
bool gi_check_accepts(const struct gi_pipeline *pipeline, struct gi_error *err);

void gi_check_pipeline(struct gi_check *check, const struct gi_pipeline *pipeline);

/* Reports references that match an `expect` but have no result. Pipelines may use one folder of
 * references, so call this after all have run. */
void gi_check_leftovers(struct gi_check *check, const struct gi_pipeline *pipeline);

void gi_check_free(struct gi_check *check);

#endif

/* Runs pipelines, and holds their outputs to their references instead of writing them. */
#ifndef GI_CORE_COMPARE_CHECK_H
#define GI_CORE_COMPARE_CHECK_H

#include "core/compare/comparison.h"
#include "core/pipeline/pipeline.h"
#include "core/plan/settings.h"

/* The parts of a tolerance that the command line sets, in place of the pipeline's. */
struct gi_override {
    struct gi_tolerance tolerance;
    bool atol, rtol, ulp, max_bad;
};

/* Set the first five, and leave the rest zero. */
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

/* Fails if it has nothing to check. */
bool gi_check_accepts(const struct gi_pipeline *pipeline, struct gi_error *err);

void gi_check_pipeline(struct gi_check *check, const struct gi_pipeline *pipeline);

/* After every pipeline has run, since they may share a folder: finds the references that fit an
 * `expect` but have no result. */
void gi_check_leftovers(struct gi_check *check, const struct gi_pipeline *pipeline);

void gi_check_free(struct gi_check *check);

#endif

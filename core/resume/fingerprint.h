/* Hashes that say what an output is made from. They follow the pipeline's steps rather than the
 * plan's nodes, so that they stay the same from release to release. */
#ifndef GI_CORE_RESUME_FINGERPRINT_H
#define GI_CORE_RESUME_FINGERPRINT_H

#include "core/plan/plan.h"

struct gi_fingerprint {
    uint64_t hash;
    bool marked; /* set if any of its input files is marked */
};

/* Given a fingerprint for each input file, returns one for each output. The caller frees them. */
struct gi_fingerprint *gi_fingerprint_outputs(const struct gi_plan *plan,
                                              const struct gi_fingerprint *files);

/* For each step, a hash of the steps that lead to it and of their paths as typed. `omitted` has a
 * flag for each `load` step whose path is to be left out, and may be NULL. The caller frees them.
 */
uint64_t *gi_hash_pipelines(const struct gi_pipeline *pipeline, const bool *omitted);

#endif

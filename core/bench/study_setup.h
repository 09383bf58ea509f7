/* The textures that a study reads through. These functions exist only in a build with CUDA. */
#ifndef GI_CORE_BENCH_STUDY_SETUP_H
#define GI_CORE_BENCH_STUDY_SETUP_H

#include "core/base/error.h"
#include "core/bench/study/study.h"

GI_BEGIN_C

struct gi_study_setup {
    struct gi_kernel kernel; /* its args are this setup; needs global reads */
    const struct gi_study *study;
    uint64_t textures[GI_MAX_INPUTS];
    void *arrays[GI_MAX_INPUTS];
};

/* Binds the call's filled inputs to textures on the current GPU. Fails with GI_BAD_USAGE if they
 * are too large. Call gi_study_close even after a failure. */
bool gi_study_open(struct gi_study_setup *setup, const struct gi_study *study,
                   const struct gi_call *call, struct gi_error *err);
bool gi_study_close(struct gi_study_setup *setup, struct gi_error *err);

GI_END_C

#endif

/* The textures that a study reads through. These functions exist only in a build with CUDA. */
#ifndef GI_CORE_BENCH_STUDY_SETUP_H
#define GI_CORE_BENCH_STUDY_SETUP_H

#include "core/base/error.h"
#include "core/bench/study/study.h"

GI_BEGIN_C

struct gi_study_setup {
    struct gi_kernel
        kernel; /* runs the study on a lane with global reads; its args are the setup */
    const struct gi_study *study;
    uint64_t textures[GI_MAX_INPUTS];
    void *arrays[GI_MAX_INPUTS];
};

/* Binds the call's inputs, which must be filled, on the thread's current GPU. Fails with
 * GI_BAD_USAGE if they are too large for such a texture. Needs gi_study_close either way. */
bool gi_study_open(struct gi_study_setup *setup, const struct gi_study *study,
                   const struct gi_call *call, struct gi_error *err);
bool gi_study_close(struct gi_study_setup *setup, struct gi_error *err);

GI_END_C

#endif

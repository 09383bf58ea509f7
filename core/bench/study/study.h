/* Other ways for a GPU to read images. Only `gpuimg bench` runs them, to compare them with the
 * two that pipelines use. They work on whole frames and give the bits of the kernel they mirror. */
#ifndef GI_CORE_BENCH_STUDY_STUDY_H
#define GI_CORE_BENCH_STUDY_STUDY_H

#include "kernels/kernel.h"

GI_BEGIN_C

/* What the `texture` of each input plane is. */
enum gi_study_source {
    GI_STUDY_GLOBAL,  /* there is none */
    GI_STUDY_PITCHED, /* pitch-2D, float4 texels */
    GI_STUDY_PIXELS,  /* pitch-2D, float texels */
    GI_STUDY_LINEAR,  /* 1D over the rows and their padding, float4 texels */
    GI_STUDY_ARRAY,   /* a cudaArray that holds a copy, float4 texels */
};

struct gi_study {
    const char *name;
    gi_kernel_fn *launch;
    enum gi_study_source source;
    /* Called before the first launch, if not NULL. Returns a cudaError_t. */
    int (*prepare)(void);
};

/* Each ends with a NULL name. They exist only in a build with CUDA. */
extern const struct gi_study gi_add_studies[], gi_boxcar5_studies[];

GI_END_C

#endif

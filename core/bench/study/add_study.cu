/* The add kernel, with the two read paths that pipelines do not use. */
#include "core/bench/study/linear_reads.cuh"
#include "core/bench/study/study.h"
#include "kernels/pointwise/add.cuh"
#include "kernels/pointwise/add.h"

static void launch_linear(const gi_call *call)
{
    gi_add_launch(call, gi_linear_reads(call->in[0]), gi_linear_reads(call->in[1]));
}

const gi_study gi_add_studies[] = {
    { "1D linear texture", launch_linear, GI_STUDY_LINEAR, NULL },
    { "cudaArray texture", gi_add_cuda, GI_STUDY_ARRAY, NULL },
    {},
};

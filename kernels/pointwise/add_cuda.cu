#include "kernels/pointwise/add.cuh"
#include "kernels/pointwise/add.h"
#include "kernels/reads.cuh"

void gi_add_cuda(const gi_call *call)
{
    if (gi_reads_textures(call))
        gi_add_launch(call, gi_texture_reads(call->in[0]), gi_texture_reads(call->in[1]));
    else
        gi_add_launch(call, gi_global_reads(call->in[0]), gi_global_reads(call->in[1]));
}

/* Adds the events of packed pixels to the counts. */
#ifndef GI_KERNELS_SAMPLES_TALLY_CUH
#define GI_KERNELS_SAMPLES_TALLY_CUH

#include "kernels/grid.cuh"
#include "kernels/samples/pack.h"

/* Every thread of the block must call it, with the events of its four pixels. */
static __device__ inline void gi_tally_block(const unsigned events[4], uint64_t *counts)
{
    if (!__syncthreads_or(events[0] | events[1] | events[2] | events[3]))
        return;
    /* Integer sums come out the same in any order. */
    for (int count = 0; count < GI_PACK_COUNTS; count++) {
        int in_block = 0;
#pragma unroll
        for (int i = 0; i < 4; i++)
            in_block += __syncthreads_count(events[i] >> count & 1);
        if (in_block && threadIdx.x == 0 && threadIdx.y == 0)
            atomicAdd((unsigned long long *)&counts[count], (unsigned long long)in_block);
    }
}

#endif

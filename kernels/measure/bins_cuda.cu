#include "kernels/measure/bins.h"
#include "kernels/measure/counting.cuh"

struct by_bin {
    gi_bins bins;

    __device__ int operator()(float value) const
    {
        return gi_bin_of(&bins, value);
    }
};

void gi_bins_cuda(const gi_call *call)
{
    gi_count(call, by_bin{ *(const gi_bins *)call->args });
}

#include "kernels/measure/counting.cuh"
#include "kernels/measure/select.h"

struct by_digit {
    gi_selection selection;

    __device__ int operator()(float value) const
    {
        return gi_digit_place(&selection, value);
    }
};

void gi_count_digits_cuda(const gi_call *call)
{
    gi_count(call, by_digit{ *(const gi_selection *)call->args });
}

/* A block counts some rows. The values near its first sample, which are usually most, are counted
 * in shared memory first. */
#include "kernels/objects/launch.cuh"
#include "kernels/objects/survey.h"

enum { BLOCK_ROWS = 8, THREADS = 512, NEAR_BINS = 8192 };

static __global__ void __launch_bounds__(THREADS)
    survey_rows(gi_survey_args args, gi_plane in, gi_rows rows, int width, gi_survey *survey)
{
    __shared__ unsigned near_counts[NEAR_BINS], highest, lowest;
    for (int i = threadIdx.x; i < NEAR_BINS; i += THREADS)
        near_counts[i] = 0;
    if (threadIdx.x == 0)
        highest = lowest = 0;
    __syncthreads();

    auto *counts = (unsigned long long *)survey->counts;
    int top = rows.first + blockIdx.x * BLOCK_ROWS, last = rows.first + rows.count - 1;
    int first_near = gi_whole_bin(*(const float *)gi_plane_row(&in, top)) - NEAR_BINS / 2;
    unsigned own_highest = 0, own_lowest = 0;
    bool has_fractions = false;
    for (int x = threadIdx.x; x < width; x += THREADS) {
        float values[BLOCK_ROWS];
#pragma unroll
        for (int i = 0; i < BLOCK_ROWS; i++)
            values[i] = top + i <= last ? ((const float *)gi_plane_row(&in, top + i))[x] : gi_nan();
#pragma unroll
        for (float value : values) {
            if (!(value >= args.low && value <= args.high))
                continue;
            own_highest = max(own_highest, gi_sort_key(value));
            own_lowest = max(own_lowest, ~gi_sort_key(value));
            has_fractions |= !gi_is_whole(value);
            int bin = gi_whole_bin(value), place = (bin - first_near) & (GI_WHOLE_BINS - 1);
            if (!has_fractions && place < NEAR_BINS)
                atomicAdd(&near_counts[place], 1u);
            else if (!has_fractions)
                atomicAdd(&counts[bin], 1ull);
        }
    }
    atomicMax(&highest, own_highest);
    atomicMax(&lowest, own_lowest);
    has_fractions = __syncthreads_or(has_fractions);

    for (int i = threadIdx.x; i < NEAR_BINS; i += THREADS)
        if (near_counts[i])
            atomicAdd(&counts[(first_near + i) & (GI_WHOLE_BINS - 1)], near_counts[i]);
    if (threadIdx.x == 0) {
        atomicMax((unsigned long long *)&survey->highest, highest);
        atomicMax((unsigned long long *)&survey->lowest, lowest);
        atomicMax((unsigned long long *)&survey->has_fractions, has_fractions);
    }
}

void gi_survey_cuda(const gi_call *call)
{
    gi_rows rows = call->out.rows;
    survey_rows<<<GI_DIV_UP(rows.count, BLOCK_ROWS), THREADS, 0, (cudaStream_t)call->stream>>>(
        *(const gi_survey_args *)call->args, call->in[0], rows, call->out.width,
        (gi_survey *)call->counts);
}

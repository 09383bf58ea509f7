/* A block takes a row, and each of its threads one partial sum. */
#include "kernels/grid.cuh"
#include "kernels/measure/moments.h"
#include "kernels/reads.cuh"

/* Gives every thread the whole block's result. */
template <class Value, class Combine> static __device__ Value over_block(Value own, Combine combine)
{
    __shared__ Value partials[GI_PARTIALS];
    partials[threadIdx.x] = own;
    __syncthreads();
    for (unsigned half = GI_PARTIALS / 2; half > 0; half /= 2) {
        if (threadIdx.x < half)
            partials[threadIdx.x] = combine(partials[threadIdx.x], partials[threadIdx.x + half]);
        __syncthreads();
    }
    Value result = partials[0];
    __syncthreads();
    return result;
}

template <class Reads>
static __global__ void measure_rows(gi_moments_args args, Reads in, int in_offset, int width,
                                    gi_plane out)
{
    auto add = [](double a, double b) { return a + b; };
    int row = blockIdx.x + in_offset;
    double count = 0, sum = 0, squares = 0;
    int32_t lowest = INT32_MAX, highest = INT32_MIN;
    for (int x = threadIdx.x; x < width; x += GI_PARTIALS) {
        float value = gi_pixel_at(in, x, row);
        if (!gi_moments_use(args, value))
            continue;
        count++;
        sum += value;
        lowest = min(lowest, gi_signed_key(value));
        highest = max(highest, gi_signed_key(value));
    }
    count = over_block(count, add);
    sum = over_block(sum, add);
    lowest = over_block(lowest, [](int32_t a, int32_t b) { return min(a, b); });
    highest = over_block(highest, [](int32_t a, int32_t b) { return max(a, b); });
    double mean = sum / count;
    for (int x = threadIdx.x; x < width; x += GI_PARTIALS) {
        float value = gi_pixel_at(in, x, row);
        if (gi_moments_use(args, value))
            squares += (value - mean) * (value - mean);
    }
    squares = over_block(squares, add);
    if (threadIdx.x == 0)
        *gi_out_row<gi_moments>(out, blockIdx.x) = { count, sum, squares,
                                                     gi_from_signed_key(lowest),
                                                     gi_from_signed_key(highest) };
}

template <class Reads> static void launch(const gi_call *call)
{
    measure_rows<<<call->out.rows.count, GI_PARTIALS, 0, (cudaStream_t)call->stream>>>(
        *(const gi_moments_args *)call->args, Reads(call->in[0]), gi_row_offset(call, 0),
        call->in[0].width, call->out);
}

void gi_moments_cuda(const gi_call *call)
{
    (gi_reads_textures(call) ? launch<gi_texture_reads> : launch<gi_global_reads>)(call);
}

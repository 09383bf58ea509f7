/* Counts a plane's pixels into bins: first within a block, in shared memory, as far as the bins
 * fit. Integer sums come out the same in any order. */
#ifndef GI_KERNELS_MEASURE_COUNTING_CUH
#define GI_KERNELS_MEASURE_COUNTING_CUH

#include "kernels/grid.cuh"
#include "kernels/reads.cuh"

enum { GI_COUNTING_ROWS = 8, GI_SHARED_BINS = 8192 };

/* `bin_of` gives a pixel's bin, or -1. */
template <class Reads, class Binning>
static __global__ void gi_count_pixels(const __grid_constant__ Binning bin_of, Reads in,
                                       int in_offset, int width, int rows,
                                       unsigned long long *counts)
{
    __shared__ unsigned in_block[GI_SHARED_BINS];
    for (int i = threadIdx.x; i < GI_SHARED_BINS; i += blockDim.x)
        in_block[i] = 0;
    __syncthreads();

    int top = blockIdx.x * GI_COUNTING_ROWS;
    for (int row = top; row < min(top + GI_COUNTING_ROWS, rows); row++) {
        for (int quad = threadIdx.x; 4 * quad < width; quad += blockDim.x) {
            float4 pixels = in.quad_at(quad, row + in_offset);
            const float values[4] = { pixels.x, pixels.y, pixels.z, pixels.w };
#pragma unroll
            for (int i = 0; i < 4; i++) {
                int bin = 4 * quad + i < width ? bin_of(values[i]) : -1;
                if (bin >= GI_SHARED_BINS)
                    atomicAdd(&counts[bin], 1ull);
                else if (bin >= 0)
                    atomicAdd(&in_block[bin], 1u);
            }
        }
    }
    __syncthreads();

    for (int i = threadIdx.x; i < GI_SHARED_BINS; i += blockDim.x)
        if (in_block[i])
            atomicAdd(&counts[i], (unsigned long long)in_block[i]);
}

template <class Reads, class Binning> static void gi_count_with(const gi_call *call, Binning bin_of)
{
    int rows = call->out.rows.count;
    gi_count_pixels<<<GI_DIV_UP(rows, GI_COUNTING_ROWS), GI_GRID_THREADS, 0,
                      (cudaStream_t)call->stream>>>(bin_of, Reads(call->in[0]),
                                                    gi_row_offset(call, 0), call->out.width, rows,
                                                    (unsigned long long *)call->counts);
}

template <class Binning> static void gi_count(const gi_call *call, Binning bin_of)
{
    if (gi_reads_textures(call))
        gi_count_with<gi_texture_reads>(call, bin_of);
    else
        gi_count_with<gi_global_reads>(call, bin_of);
}

#endif

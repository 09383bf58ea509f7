#include "kernels/grid.cuh"
#include "kernels/measure/select.h"
#include "kernels/reads.cuh"

enum { ROWS_PER_BLOCK = 8 };

/* A block counts its rows in shared memory. Integer sums come out the same in any order. */
template <class Reads>
static __global__ void count_digits(const __grid_constant__ gi_selection selection, Reads in,
                                    int in_offset, int width, int rows, unsigned long long *counts)
{
    __shared__ unsigned in_block[GI_SELECT_COUNTS];
    for (int i = threadIdx.x; i < GI_SELECT_COUNTS; i += blockDim.x)
        in_block[i] = 0;
    __syncthreads();

    int top = blockIdx.x * ROWS_PER_BLOCK;
    for (int row = top; row < min(top + ROWS_PER_BLOCK, rows); row++) {
        for (int quad = threadIdx.x; 4 * quad < width; quad += blockDim.x) {
            float4 pixels = in.quad_at(quad, row + in_offset);
            const float values[4] = { pixels.x, pixels.y, pixels.z, pixels.w };
#pragma unroll
            for (int i = 0; i < 4; i++) {
                int place = 4 * quad + i < width ? gi_digit_place(&selection, values[i]) : -1;
                if (place >= 0)
                    atomicAdd(&in_block[place], 1u);
            }
        }
    }
    __syncthreads();

    for (int i = threadIdx.x; i < GI_SELECT_COUNTS; i += blockDim.x)
        if (in_block[i])
            atomicAdd(&counts[i], (unsigned long long)in_block[i]);
}

template <class Reads> static void launch(const gi_call *call)
{
    int rows = call->out.rows.count;
    count_digits<<<GI_DIV_UP(rows, ROWS_PER_BLOCK), GI_GRID_THREADS, 0,
                   (cudaStream_t)call->stream>>>(
        *(const gi_selection *)call->args, Reads(call->in[0]), gi_row_offset(call, 0),
        call->out.width, rows, (unsigned long long *)call->counts);
}

void gi_count_digits_cuda(const gi_call *call)
{
    (gi_reads_textures(call) ? launch<gi_texture_reads> : launch<gi_global_reads>)(call);
}

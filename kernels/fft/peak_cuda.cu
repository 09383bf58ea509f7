#include "kernels/fft/peak.h"
#include "kernels/grid.cuh"

enum { THREADS_ACROSS = 128, THREADS_DOWN = 8 };

/* A block for each part. Magnitudes are ordered as their bits are. */
static __global__ void find_peaks(gi_peak_args args, gi_plane in, gi_plane out)
{
    __shared__ unsigned greatest;
    if (threadIdx.x == 0 && threadIdx.y == 0)
        greatest = 0;
    __syncthreads();
    int part = out.rows.first + blockIdx.x;
    float magnitude = 0, has_holes = 0;
    int64_t end = gi_peak_part_start(&args, in.height, part + 1, out.height);
    for (int64_t y = gi_peak_part_start(&args, in.height, part, out.height) + threadIdx.y; y < end;
         y += THREADS_DOWN) {
        const float *row = gi_peak_row(&args, &in, y);
#pragma unroll 4
        for (int x = threadIdx.x; x < in.width; x += THREADS_ACROSS)
            gi_peak_take(row[x], args.least, &magnitude, &has_holes);
    }
    atomicMax(&greatest, gi_float_bits(magnitude));
    bool any_holes = __syncthreads_or(has_holes != 0);
    if (threadIdx.x == 0 && threadIdx.y == 0)
        *gi_out_row<gi_peak>(out, blockIdx.x) = { gi_float_from_bits(greatest), any_holes };
}

void gi_peak_cuda(const gi_call *call)
{
    gi_grid grid = { dim3(call->out.rows.count), dim3(THREADS_ACROSS, THREADS_DOWN),
                     (cudaStream_t)call->stream };
    find_peaks GI_LAUNCH(grid)(*(const gi_peak_args *)call->args, call->in[0], call->out);
}

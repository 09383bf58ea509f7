/* A block makes a piece of one row. Each thread sums a texel's columns down into shared memory, and
 * then the block sums those across. */
#include "kernels/grid.cuh"
#include "kernels/reads.cuh"
#include "kernels/resample/shift.h"

enum {
    THREADS = 128,
    COLUMNS = 4 * THREADS,
    PIECE = COLUMNS - 32, /* whole cache lines, with room for the taps and a texel's alignment */
};

/* The four pixels from position x on, which is a multiple of 4 and may be off the frame. */
template <class Reads>
static __device__ float4 bordered_quad(const Reads &reads, const gi_shift &shift, int width, int x,
                                       int row)
{
    if (row != GI_OUTSIDE && x >= 0 && x + 4 <= width)
        return reads.quad_at(x / 4, row);
    float pixels[4];
#pragma unroll
    for (int k = 0; k < 4; k++) {
        int column = gi_border_position(shift.border, x + k, width);
        bool outside = row == GI_OUTSIDE || column == GI_OUTSIDE;
        pixels[k] = outside ? shift.fill : gi_pixel_at(reads, column, row);
    }
    return make_float4(pixels[0], pixels[1], pixels[2], pixels[3]);
}

template <class Reads>
static __device__ void sum_down(double *sums, const Reads &reads, const gi_shift &shift,
                                const gi_plane &in, int x, int y)
{
    double2 low = { -0.0, -0.0 }, high = low;
#pragma unroll
    for (int tap = 0; tap < GI_SHIFT_MAX_TAPS; tap++)
        if (tap < shift.down.count) {
            float4 texel =
                bordered_quad(reads, shift, in.width, x, gi_shift_row(&shift, &in, y, tap));
            double weight = shift.down.weights[tap];
            low.x += weight * texel.x;
            low.y += weight * texel.y;
            high.x += weight * texel.z;
            high.y += weight * texel.w;
        }
    ((double2 *)sums)[0] = low;
    ((double2 *)sums)[1] = high;
}

static __device__ float sum_across(const gi_shift_axis &across, const double *sums)
{
    double sum = -0.0;
#pragma unroll
    for (int tap = 0; tap < GI_SHIFT_MAX_TAPS; tap++)
        if (tap < across.count)
            sum += across.weights[tap] * sums[across.places[tap]];
    return (float)sum;
}

template <class Reads>
static __global__ void shift_pieces(Reads reads, gi_shift shift, gi_plane in, gi_plane out,
                                    int pieces)
{
    __shared__ __align__(16) double sums[COLUMNS];
    int row = blockIdx.x / pieces, left = blockIdx.x % pieces * PIECE;
    int count = min(out.width - left, (int)PIECE);
    int first = left + shift.across.first, skipped = first & 3, own = 4 * threadIdx.x;
    if (own < skipped + count + GI_SHIFT_MAX_TAPS - 1)
        sum_down(sums + own, reads, shift, in, first - skipped + own, out.rows.first + row);
    __syncthreads();
    for (int i = threadIdx.x; i < count; i += THREADS)
        gi_out_row<float>(out, row)[left + i] = sum_across(shift.across, sums + skipped + i);
}

template <class Reads> static void launch(const gi_call *call)
{
    int pieces = GI_DIV_UP(call->out.width, PIECE);
    shift_pieces<<<pieces * call->out.rows.count, THREADS, 0, (cudaStream_t)call->stream>>>(
        Reads(call->in[0]), gi_shift_of(call), call->in[0], call->out, pieces);
}

void gi_shift_cuda(const gi_call *call)
{
    if (gi_reads_textures(call))
        launch<gi_texture_reads>(call);
    else
        launch<gi_global_reads>(call);
}

/* A thread sorts one pixel's samples: in registers as far as they go, and then where they lie. */
#include "kernels/grid.cuh"
#include "kernels/reads.cuh"
#include "kernels/stack/order.h"

enum { PIXELS = 128, QUADS = PIXELS / 4 }; /* of one row, for a block */

struct sorting {
    gi_stack_args args;
    gi_plane out, temp;
    int depth, frame_rows, in_offset;
    bool counts_rejected;
};

static __device__ void order_pair(int32_t &low, int32_t &high)
{
    int32_t a = low, b = high;
    low = min(a, b);
    high = max(a, b);
}

template <int BITS> static __device__ void sort_block(int32_t *column, size_t stride, int count)
{
    int32_t keys[1 << BITS];
#pragma unroll
    for (int i = 0; i < 1 << BITS; i++)
        keys[i] = i < count ? column[i * stride] : GI_LAST_KEY;
#pragma unroll
    for (int run = 0; run < BITS; run++)
#pragma unroll
        for (int gap = BITS - 1; gap >= 0; gap--)
#pragma unroll
            for (int low = 0; low < 1 << BITS; low++)
                if (gap <= run && low + (1 << gap) < 1 << BITS &&
                    gi_network_compares(1 << run, 1 << gap, low))
                    order_pair(keys[low], keys[(low + (1 << gap)) % (1 << BITS)]);
#pragma unroll
    for (int i = 0; i < 1 << BITS; i++)
        if (i < count)
            column[i * stride] = keys[i];
}

static __device__ void merge_blocks(int32_t *column, size_t stride, int depth)
{
    for (int run = GI_ORDER_DEVICE_BLOCK; run < depth; run *= 2)
        for (int gap = run; gap > 0; gap /= 2)
            for (int low = 0; low + gap < depth; low++)
                if (gi_network_compares(run, gap, low))
                    order_pair(column[low * stride], column[(low + gap) * stride]);
}

/* With DEEP, the keys go to `temp`, and otherwise to shared memory. */
template <class Reads, int BITS, bool DEEP>
static __global__ void __launch_bounds__(PIXELS)
    sort_pixels(const __grid_constant__ sorting job, Reads in)
{
    __shared__ int4 near[DEEP ? 1 : QUADS << BITS];
    int row = blockIdx.y, left = blockIdx.x * PIXELS, quad = threadIdx.x % QUADS;
    size_t stride = DEEP ? job.temp.pitch / sizeof(int32_t) : PIXELS;
    int32_t *keys = DEEP ? gi_out_row<int32_t>(job.temp, row * job.depth) + left : (int32_t *)near;
    if (left + 4 * quad < job.out.width) {
#pragma unroll 8
        for (int frame = threadIdx.x / QUADS; frame < job.depth; frame += PIXELS / QUADS) {
            float4 samples =
                in.quad_at(left / 4 + quad, frame * job.frame_rows + row + job.in_offset);
            int method = job.args.method;
            ((int4 *)(keys + frame * stride))[quad] =
                make_int4(gi_order_key(method, samples.x), gi_order_key(method, samples.y),
                          gi_order_key(method, samples.z), gi_order_key(method, samples.w));
        }
    }
    __syncthreads();
    if (left + (int)threadIdx.x >= job.out.width)
        return;
    int32_t *column = keys + threadIdx.x;
    for (int frame = 0; frame < job.depth; frame += 1 << BITS)
        sort_block<BITS>(column + frame * stride, stride, job.depth - frame);
    if (DEEP)
        merge_blocks(column, stride, job.depth);
    gi_out_row<float>(job.out, row)[left + threadIdx.x] =
        gi_column_result(&job.args, { column, stride }, job.depth, job.counts_rejected);
}

template <class Reads> static void launch(const gi_call *call, bool counts_rejected)
{
    static_assert(GI_ORDER_DEVICE_BLOCK == 1 << 6, "the largest block below");
    auto kernel = call->depth <= 16                      ? sort_pixels<Reads, 4, false>
                  : call->depth <= 32                    ? sort_pixels<Reads, 5, false>
                  : call->depth <= GI_ORDER_DEVICE_BLOCK ? sort_pixels<Reads, 6, false>
                                                         : sort_pixels<Reads, 6, true>;
    sorting job = { *(const gi_stack_args *)call->args,
                    call->out,
                    call->temp,
                    call->depth,
                    call->frame_rows,
                    gi_row_offset(call, 0),
                    counts_rejected };
    dim3 blocks(GI_DIV_UP(call->out.width, PIXELS), call->out.rows.count);
    kernel<<<blocks, PIXELS, 0, (cudaStream_t)call->stream>>>(job, Reads(call->in[0]));
}

void gi_order_cuda(const gi_call *call)
{
    (gi_reads_textures(call) ? launch<gi_texture_reads> : launch<gi_global_reads>)(call, false);
}

void gi_rejected_cuda(const gi_call *call)
{
    (gi_reads_textures(call) ? launch<gi_texture_reads> : launch<gi_global_reads>)(call, true);
}

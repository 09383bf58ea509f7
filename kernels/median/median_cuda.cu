/* Small windows on a GPU: a block reads a tile as keys, and each thread runs networks down a column
 * of it. Oblong windows, and those with an absent pixel, are each sorted on their own. */
#include "kernels/median/job.cuh"
#include "kernels/median/network.h"

enum {
    THREADS = 256,
    PITCH = 128,
    MARGIN = 4, /* a whole quad that covers a window's reach */
    TILE_WIDTH = PITCH - 2 * MARGIN,
    TILE_HEIGHT = 32,
    ROWS = GI_NETWORK_ROWS,
    QUADS = PITCH / 4,
    LINES = TILE_HEIGHT + GI_NETWORK_SIZE - 1,
};

static __device__ float own_pixel(const int32_t *corner, gi_size size)
{
    return gi_from_signed_key(corner[size.height / 2 * PITCH + size.width / 2]);
}

template <int ROOM>
static __device__ __noinline__ gi_middle sorted_middle(const int32_t *corner, gi_size size)
{
    int32_t keys[ROOM];
    int used = 0, x = 0, y = 0;
    GI_UNROLLED
    for (int i = 0; i < ROOM; i++) {
        keys[i] = y < size.height ? corner[y * PITCH + x] : GI_LAST_KEY;
        used += keys[i] != GI_LAST_KEY;
        x = x + 1 == size.width ? 0 : x + 1;
        y += x == 0;
    }
    gi_sort_keys(keys, ROOM);
    int32_t low = keys[0], high = keys[0];
    GI_UNROLLED
    for (int i = 1; i <= ROOM / 2; i++) {
        low = used > 2 * i ? keys[i] : low;
        high = used >= 2 * i ? keys[i] : high;
    }
    return { used, gi_from_signed_key(low), gi_from_signed_key(high), own_pixel(corner, size) };
}

template <int SIZE>
static __device__ void square_rows(const gi_median_job &job, const int32_t *corner, int x, int y,
                                   int rows)
{
    int32_t medians[ROWS];
    gi_square_medians(medians, ROWS, corner, PITCH, SIZE);
    float results[ROWS];
    GI_UNROLLED
    for (int row = 0; row < ROWS; row++)
        results[row] = gi_from_signed_key(medians[row]);
    if (job.args.despeckles) {
        GI_UNROLLED
        for (int row = 0; row < ROWS; row++)
            results[row] = gi_despeckled(&job.args, own_pixel(corner + row * PITCH, { SIZE, SIZE }),
                                         results[row]);
    }
    char *result = (char *)job.result_at(x, y);
    GI_UNROLLED
    for (int row = 0; row < ROWS; row++, result += job.out.pitch)
        if (row < rows)
            *(float *)result = results[row];
}

/* Does the windows that square_rows could not. */
template <int SIZE>
static __device__ void sorted_rows(const gi_median_job &job, const int32_t *corner, int x, int y,
                                   int rows, bool is_square)
{
#pragma unroll 1
    for (int row = 0; row < rows; row++, corner += PITCH) {
        if (is_square && gi_greatest_key(corner, PITCH, { SIZE, SIZE }) != GI_LAST_KEY)
            continue;
        float result = gi_nan();
        if (!is_square || !gi_median_needs_all(&job.args))
            result = gi_median_result(&job.args, &job.source.plane, x, y + row,
                                      sorted_middle<SIZE * SIZE>(corner, job.args.window.size));
        *job.result_at(x, y + row) = result;
    }
}

/* To run at once on a multiprocessor. One of sm_75 holds only 1,024 threads. */
static constexpr int resident_blocks(int size)
{
#if __CUDA_ARCH__ >= 800
    if (size == 3)
        return 6;
#endif
    return size <= 5 ? 4 : 2;
}

/* The window has at most SIZE * SIZE pixels. */
template <class Reads, int SIZE>
static __global__ void __launch_bounds__(THREADS, resident_blocks(SIZE))
    network_kernel(const __grid_constant__ gi_median_job job)
{
    __shared__ int4 quads[LINES * QUADS];
    gi_size size = job.args.window.size;
    int2 origin = gi_median_origin(job.out, { TILE_WIDTH, TILE_HEIGHT });
    int margin = job.lead.width ? MARGIN : 0;
    bool has_absent = false;
    gi_read_tile<Reads, QUADS, THREADS, GI_DIV_UP(LINES * QUADS, THREADS)>(
        job.source, origin.x - margin, origin.y - job.lead.height,
        (TILE_HEIGHT + size.height - 1) * QUADS, [&](unsigned index, int ahead, float4 quad) {
            int4 keys = make_int4(gi_signed_key(quad.x), gi_signed_key(quad.y),
                                  gi_signed_key(quad.z), gi_signed_key(quad.w));
            if (isnan(quad.x + quad.y + quad.z + quad.w)) {
                has_absent = true;
                keys = make_int4(gi_median_key(quad.x), gi_median_key(quad.y),
                                 gi_median_key(quad.z), gi_median_key(quad.w));
            }
            quads[index + ahead] = keys;
        });
    has_absent = __syncthreads_or(has_absent);

    int column = threadIdx.x % PITCH, x = origin.x + column;
    if (column >= TILE_WIDTH || x >= job.out.width)
        return;
    bool is_square = size.width == SIZE && size.height == SIZE;
    int lines = min(job.out.rows.first + job.out.rows.count - origin.y, TILE_HEIGHT);
#pragma unroll 1
    for (int line = threadIdx.x / PITCH * ROWS; line < lines; line += THREADS / PITCH * ROWS) {
        const int32_t *corner = (int32_t *)quads + line * PITCH + column + margin - job.lead.width;
        int y = origin.y + line, rows = min(lines - line, ROWS);
        if (is_square)
            square_rows<SIZE>(job, corner, x, y, rows);
        if (has_absent || !is_square)
            sorted_rows<SIZE>(job, corner, x, y, rows, is_square);
    }
}

template <class Reads> static void launch(const gi_median_job &job, cudaStream_t stream)
{
    int area = job.args.window.size.width * job.args.window.size.height;
    auto kernel = area <= 3 * 3   ? network_kernel<Reads, 3>
                  : area <= 5 * 5 ? network_kernel<Reads, 5>
                                  : network_kernel<Reads, GI_NETWORK_SIZE>;
    kernel<<<gi_median_blocks(job.out, { TILE_WIDTH, TILE_HEIGHT }), THREADS, 0, stream>>>(job);
}

void gi_median_cuda(const gi_call *call)
{
    gi_median_job job = {};
    job.args = *(const gi_median_args *)call->args;
    const gi_window *window = &job.args.window;
    gi_size size = window->size;
    job.out = call->out;
    job.lead = { gi_window_lead(window, size.width), gi_window_lead(window, size.height) };
    job.source = gi_window_source(call, window);
    job.source.outside = gi_median_outside(window);

    if (size.width > GI_NETWORK_SIZE || size.height > GI_NETWORK_SIZE)
        gi_ranked_median_cuda(call, job);
    else if (gi_reads_textures(call))
        launch<gi_texture_reads>(job, (cudaStream_t)call->stream);
    else
        launch<gi_global_reads>(job, (cudaStream_t)call->stream);
}

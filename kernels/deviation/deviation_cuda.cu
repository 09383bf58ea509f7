/* The deviation on a GPU. Each thread merges four columns into shared memory, and then the block
 * merges those across. WHOLE says that no pixel is left out. */
#include "kernels/deviation/deviation.h"

#include "kernels/window/source.cuh"

enum {
    MIN_THREADS = 256,
    MAX_THREADS = 512, /* twice the widest window, in quads */
    COLUMN_BYTES = 2 * sizeof(double) + sizeof(float),
};

struct deviation_job {
    gi_source source;
    gi_window window;
    gi_size lead;
    gi_plane out;
    int skew;    /* columns before a block's first window, so that its reads are aligned */
    int results; /* across a block */
    double inverse_height, inverse_area;
};

/* The groups of one row of a block's columns. */
struct deviation_columns {
    double *means, *scatters;
    float *counts;
};

template <bool WHOLE, class Read>
__device__ void merge_quads(gi_merge (&merges)[4], int first, int end, bool omits_nan, Read read)
{
    auto take = [&](float4 quad, bool is_first) {
        const float pixels[] = { quad.x, quad.y, quad.z, quad.w };
#pragma unroll
        for (int i = 0; i < 4; i++) {
            gi_group pixel = { 1, pixels[i], 0 };
            if (WHOLE && !is_first)
                gi_merge_add(&merges[i], pixel);
            else if (WHOLE || !omits_nan || !isnan(pixels[i]))
                gi_merge_take(&merges[i], pixel);
        }
    };
    take(read(first), true);
#pragma unroll 4
    for (int y = first + 1; y < end; y++)
        take(read(y), false);
}

/* Merges the four columns at x, for the windows whose first row is `top`. */
template <class Reads, bool WHOLE>
__device__ void merge_down(const deviation_job &job, int x, int top, deviation_columns columns)
{
    const gi_source &source = job.source;
    bool shrinks = !WHOLE && source.border == GI_BORDER_SHRINK;
    bool omits_nan = job.window.nan != GI_NAN_PROPAGATE;
    int end = top + job.window.size.height;
    if (shrinks) {
        top = max(top, 0);
        end = min(end, source.plane.height);
    }
    gi_merge merges[4] = {};
    if (source.holds(x, top, 4, end - top))
        merge_quads<WHOLE>(merges, top, end, omits_nan, [&](int y) {
            return Reads(source.plane).quad_at(x >> 2, y - source.plane.rows.first);
        });
    else
        merge_quads<WHOLE>(merges, top, end, omits_nan,
                           [&](int y) { return gi_border_quad<Reads>(source, x, y); });
#pragma unroll
    for (int i = 0; i < 4; i++) {
        gi_group group = gi_merged(&merges[i], WHOLE ? job.inverse_height : 1 / merges[i].count);
        int at = 4 * threadIdx.x + i;
        columns.means[at] = group.mean;
        columns.scatters[at] = group.scatter;
        if (!WHOLE)
            columns.counts[at] =
                shrinks && (x + i < 0 || x + i >= source.plane.width) ? 0 : (float)group.count;
    }
}

template <bool WHOLE>
__device__ float merge_across(const deviation_job &job, deviation_columns columns, int first)
{
    gi_merge merge = {};
    merge.pivot = columns.means[first];
    double rows = job.window.size.height;
#pragma unroll 4
    for (int at = first; at < first + job.window.size.width; at++) {
        if (WHOLE)
            gi_merge_add(&merge, { rows, columns.means[at], columns.scatters[at] });
        else
            gi_merge_take(&merge, { columns.counts[at], columns.means[at], columns.scatters[at] });
    }
    return gi_merged_deviation(&merge, WHOLE ? job.inverse_area : 1 / merge.count);
}

template <class Reads, bool WHOLE>
__global__ void __launch_bounds__(MAX_THREADS, 2)
    deviation_kernel(const __grid_constant__ deviation_job job, unsigned tiles)
{
    extern __shared__ double2 shared[];
    int all = 4 * blockDim.x * blockDim.y, before = 4 * blockDim.x * threadIdx.y;
    double *doubles = (double *)shared;
    deviation_columns columns = { doubles + before, doubles + all + before,
                                  (float *)(doubles + 2 * all) + before };
    int x = blockIdx.x % tiles * job.results, row = blockIdx.x / tiles * blockDim.y + threadIdx.y;
    int y = job.out.rows.first + row, offset = 4 * threadIdx.x - job.skew;
    int results = min(job.results, job.out.width - x);
    bool has_row = row < job.out.rows.count;

    if (has_row && offset < results + job.window.size.width - 1)
        merge_down<Reads, WHOLE>(job, x - job.lead.width + offset, y - job.lead.height, columns);
    __syncthreads();
    if (!has_row)
        return;
    float *result = (float *)gi_plane_row(&job.out, y) + x;
    for (int i = threadIdx.x; i < results; i += blockDim.x) {
        bool is_hole = !WHOLE && gi_window_keeps_hole(&job.window, &job.source.plane, x + i, y);
        result[i] = is_hole ? gi_nan() : merge_across<WHOLE>(job, columns, job.skew + i);
    }
}

template <class Reads> static auto kernel_for(const gi_window *window)
{
    return gi_deviation_is_whole(window) ? deviation_kernel<Reads, true>
                                         : deviation_kernel<Reads, false>;
}

void gi_deviation_cuda(const gi_call *call)
{
    const gi_window *window = (const gi_window *)call->args;
    gi_size size = window->size;
    gi_size lead = { gi_window_lead(window, size.width), gi_window_lead(window, size.height) };
    /* Neighbouring blocks both merge the columns between them, so wide windows get wide blocks. */
    int across = 32;
    while (across < size.width && across < MAX_THREADS)
        across *= 2;
    dim3 threads(across, GI_MAX(MIN_THREADS / across, 1));
    int skew = -lead.width & 3;
    /* Whole 32-byte sectors, so that no two blocks write parts of one. */
    int results = (4 * across - skew - (size.width - 1)) & ~7;
    deviation_job job = {
        gi_window_source(call, window),  *window, lead, call->out, skew, results, 1.0 / size.height,
        1.0 / (size.width * size.height)
    };
    unsigned tiles = GI_DIV_UP(call->out.width, results);
    auto kernel = gi_reads_textures(call) ? kernel_for<gi_texture_reads>(window)
                                          : kernel_for<gi_global_reads>(window);
    kernel<<<tiles * GI_DIV_UP(call->out.rows.count, threads.y), threads,
             4 * threads.x * threads.y * COLUMN_BYTES, (cudaStream_t)call->stream>>>(job, tiles);
}

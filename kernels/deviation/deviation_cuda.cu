/* The deviation on a GPU. Squares of 3 and 5 that leave no pixel out work in registers. Otherwise
 * each thread merges four columns into shared memory, and then the block merges those across. WHOLE
 * says that no pixel is left out. */
#include "kernels/deviation/deviation.h"

#include "kernels/window/square.cuh"

/* Sets `result` to (float)sqrt(value), in a third of the float64 operations. One Newton step leaves
 * an error below 2^16 of float64's last place. So it rounds to the same float32, unless it lies
 * near halfway between two, or outside the normal range. Then this returns false. */
static __device__ __forceinline__ bool try_quick_root(double value, float *result)
{
    double inverse;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(value));
    double half_inverse = __hiloint2double(__double2hiint(inverse) - (1 << 20), 0);
    double guess = value * inverse, root = fma(fma(-guess, guess, value), half_inverse, guess);
    constexpr unsigned dropped = (1 << 29) - 1, halfway = 1 << 28, margin = 1 << 18;
    bool is_near_halfway = ((__double2loint(root) - halfway + margin) & dropped) < 2 * margin;
    bool is_normal = (unsigned)__double2hiint(root) - ((1023 - 126) << 20) < 253 << 20;
    *result = (float)root;
    return is_normal && !is_near_halfway;
}

/* With a single branch for all four, their chains of operations overlap. */
static __device__ __forceinline__ void take_roots(float (&roots)[4], const double (&values)[4])
{
    bool is_right[4];
#pragma unroll
    for (int x = 0; x < 4; x++)
        is_right[x] = try_quick_root(values[x], &roots[x]);
    if (is_right[0] & is_right[1] & is_right[2] & is_right[3])
        return;
#pragma unroll
    for (int x = 0; x < 4; x++)
        if (!is_right[x])
            roots[x] = (float)sqrt(values[x]);
}

template <int SIZE> struct square_deviation {
    static constexpr int size = SIZE;

    /* Merges SIZE groups of `count` pixels, where group(i) has the mean and the scatter. Float64
     * sets the speed, so this omits every addition of zero. The first group's distance from the
     * pivot is 0, or else it is NaN and the second group's distance leads to NaN too. */
    template <class Group> static __device__ gi_merge merge(double count, Group group)
    {
        double pivot = group(0).x, distance = group(1).x - pivot, weighted = count * distance;
        gi_merge merge = { 2 * count, pivot, weighted, weighted * distance,
                           group(0).y + group(1).y };
#pragma unroll
        for (int i = 2; i < SIZE; i++)
            gi_merge_add(&merge, { count, group(i).x, group(i).y });
        return merge;
    }

    template <int LEAD, int LINES, class Put>
    __device__ void run(const float (&pixels)[LINES][4], Put put) const
    {
#pragma unroll
        for (int row = 0; row < GI_SQUARE_ROWS; row++) {
            double own_means[4], own_scatters[4], means[SIZE + 3], scatters[SIZE + 3];
#pragma unroll
            for (int x = 0; x < 4; x++) {
                /* The compiler drops an addition of -0, and the sum is the same as with +0. */
                gi_merge down =
                    merge(1, [&](int i) { return make_double2(pixels[row + i][x], -0.0); });
                gi_group column = gi_merged(&down, 1.0 / SIZE);
                own_means[x] = column.mean;
                own_scatters[x] = column.scatter;
            }
            gi_share_columns<LEAD>(means, own_means);
            gi_share_columns<LEAD>(scatters, own_scatters);
            double variances[4];
#pragma unroll
            for (int x = 0; x < 4; x++) {
                gi_merge across =
                    merge(SIZE, [&](int i) { return make_double2(means[x + i], scatters[x + i]); });
                constexpr double inverse_area = 1.0 / (SIZE * SIZE);
                variances[x] = gi_merged(&across, inverse_area).scatter * inverse_area;
            }
            float results[4];
            take_roots(results, variances);
            put(row, results);
        }
    }
};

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
    if (gi_deviation_is_whole(window) && gi_is_square(window, 3))
        return gi_square_launch(call, square_deviation<3>{});
    if (gi_deviation_is_whole(window) && gi_is_square(window, 5))
        return gi_square_launch(call, square_deviation<5>{});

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

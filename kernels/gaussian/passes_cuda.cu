/* The gaussian of any size and mode on a GPU: one launch weighs the columns, and one the rows.
 *
 * A pixel is carried as a cell: one float32, or the float64 value and weight. */
#include "kernels/gaussian/weigh.cuh"
#include "kernels/grid.cuh"

enum { LANES = 32, WARPS = 4 };

template <class Number> struct carry {
    static constexpr int parts = sizeof(Number) / sizeof(float);
    /* As long as registers allow. */
    static constexpr int run_down = 4 / parts, run_across = 8 / parts;
    using cell = gi_numbers<Number, parts>;
    using quad = gi_numbers<Number, 4 * parts>;

    static __device__ void set(Number *to, const gi_gaussian_job &job, float pixel, bool is_inside)
    {
        if constexpr (parts == 1) {
            to[0] = pixel;
        } else {
            bool is_left_out = (job.window.nan != GI_NAN_PROPAGATE && isnan(pixel)) ||
                               (!is_inside && job.source.border == GI_BORDER_SHRINK);
            to[0] = is_left_out ? 0.0f : pixel;
            to[1] = is_left_out ? 0.0 : 1.0;
        }
    }
};

static __device__ __noinline__ int far_row(const gi_source &source, int y)
{
    return gi_border_row(source.border, &source.plane, min(y, source.last_row));
}

/* Each thread takes a run down a quad of columns. */
template <class Number, class Reads>
__global__ void __launch_bounds__(LANES *WARPS)
    gaussian_columns(const __grid_constant__ gi_gaussian_job job)
{
    using with = carry<Number>;
    const gi_source &source = job.source;
    int quad = blockIdx.y * LANES + threadIdx.x;
    int first = (blockIdx.x * WARPS + threadIdx.y) * with::run_down;
    if (4 * quad >= source.plane.width || first >= job.out.rows.count)
        return;
    int centre = job.out.rows.first + first - job.down.lead + job.down.radius;
    Reads reads(source.plane);

    auto fetch = [&](int i) {
        int row = centre + i - source.plane.rows.first;
        if ((unsigned)row >= (unsigned)source.plane.rows.count)
            row = far_row(source, centre + i);
        bool is_inside = row != GI_OUTSIDE;
        float fill = source.outside;
        float4 pixels = is_inside ? reads.quad_at(quad, row) : make_float4(fill, fill, fill, fill);
        typename with::quad cells;
        with::set(cells.at, job, pixels.x, is_inside);
        with::set(cells.at + with::parts, job, pixels.y, is_inside);
        with::set(cells.at + 2 * with::parts, job, pixels.z, is_inside);
        with::set(cells.at + 3 * with::parts, job, pixels.w, is_inside);
        return cells;
    };
    typename with::quad sums[with::run_down];
    gi_weigh_run(sums, job.down, fetch);
#pragma unroll
    for (int i = 0; i < with::run_down; i++)
        if (first + i < job.out.rows.count)
            gi_out_row<typename with::quad>(job.sums, first + i)[quad] = sums[i];
}

static __device__ __noinline__ int far_column(const gi_source &source, int x)
{
    return gi_border_position(source.border, x, source.plane.width);
}

/* The weighed column at the border `constant` or `shrink`. */
template <class Number> __device__ auto outside_column(const gi_gaussian_job &job)
{
    typename carry<Number>::cell pixel, sums[1] = {};
    carry<Number>::set(pixel.at, job, job.source.outside, false);
    if (job.source.border == GI_BORDER_CONSTANT || job.source.border == GI_BORDER_SHRINK)
        gi_weigh_run(sums, job.down, [&](int) { return pixel; });
    return sums[0];
}

static __device__ float finish(const gi_gaussian_job &, gi_numbers<float, 1> sum, int, int)
{
    return sum.at[0];
}

static __device__ float finish(const gi_gaussian_job &job, gi_numbers<double, 2> sum, int x, int y)
{
    if (gi_window_keeps_hole(&job.window, &job.source.plane, x, y))
        return gi_nan();
    return (float)(sum.at[0] / sum.at[1]);
}

/* Each thread takes a run along one row. */
template <class Number>
__global__ void __launch_bounds__(LANES *WARPS)
    gaussian_rows(const __grid_constant__ gi_gaussian_job job)
{
    using cell = typename carry<Number>::cell;
    constexpr int run = carry<Number>::run_across;
    int x = (blockIdx.y * LANES + threadIdx.x) * run, row = blockIdx.x * WARPS + threadIdx.y;
    if (x >= job.out.width || row >= job.out.rows.count)
        return;
    const cell *__restrict__ line = gi_out_row<cell>(job.sums, row);
    int radius = job.across.radius, width = job.source.plane.width;
    int centre = x - job.across.lead + radius;

    cell sums[run];
    if (__all_sync(__activemask(), centre >= radius && centre + run + radius <= width)) {
        gi_weigh_run(sums, job.across, [&](int i) { return (line + centre)[i]; });
    } else {
        cell outside = outside_column<Number>(job);
        gi_weigh_run(sums, job.across, [&](int i) {
            int column = centre + i;
            if ((unsigned)column >= (unsigned)width)
                column = far_column(job.source, column);
            return column == GI_OUTSIDE ? outside : line[column];
        });
    }
    gi_numbers<float, run> results;
#pragma unroll
    for (int i = 0; i < run; i++)
        results.at[i] = finish(job, sums[i], x + i, job.out.rows.first + row);
    gi_out_row<gi_numbers<float, run>>(job.out, row)[x / run] = results;
}

/* Rows go along the grid's x, which has room for any height. Blocks that run together then also
 * share most of their columns' windows. */
template <class Number> static void run_passes(const gi_call *call, const gi_gaussian_job &job)
{
    using with = carry<Number>;
    cudaStream_t stream = (cudaStream_t)call->stream;
    int rows = job.out.rows.count;
    dim3 threads(LANES, WARPS);
    dim3 down(GI_DIV_UP(rows, WARPS * with::run_down), GI_DIV_UP(call->in[0].width, 4 * LANES));
    dim3 across(GI_DIV_UP(rows, WARPS), GI_DIV_UP(job.out.width, with::run_across * LANES));
    auto columns = gi_reads_textures(call) ? gaussian_columns<Number, gi_texture_reads>
                                           : gaussian_columns<Number, gi_global_reads>;
    columns<<<down, threads, 0, stream>>>(job);
    gaussian_rows<Number><<<across, threads, 0, stream>>>(job);
}

void gi_gaussian_in_passes(const gi_call *call, const gi_gaussian_job &job)
{
    if (gi_gaussian_leaves_out(&job.window))
        run_passes<double>(call, job);
    else
        run_passes<float>(call, job);
}

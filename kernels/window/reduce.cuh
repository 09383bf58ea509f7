/* Window reductions: combines every window of a plane with an associative operation, columns first,
 * by doubling. This file picks the kernels for a size. See doubling.cuh for Op and Sink. */
#ifndef GI_KERNELS_WINDOW_REDUCE_CUH
#define GI_KERNELS_WINDOW_REDUCE_CUH

#include "kernels/window/reduce_lines.cuh"
#include "kernels/window/reduce_tile.cuh"

static inline bool gi_reduce_fits_tile(gi_size size)
{
    return size.width <= GI_TILE_MAX_SIZE && size.height <= GI_TILE_MAX_SIZE;
}

/* The working space for the column totals, where they pass from one launch to a second. */
static inline gi_size gi_reduce_temp(gi_size size, gi_size in, int out_rows)
{
    bool one_launch = gi_reduce_fits_tile(size) || size.width == 1 || size.height == 1;
    return one_launch ? gi_size{ 0, 0 } : gi_size{ in.width, out_rows };
}

/* The reduction of `size` equal values. */
template <class Op> float gi_reduce_flat(float value, int size)
{
    float total = Op::identity();
    for (; size > 0; size /= 2, value = Op::combine(value, value))
        if (size & 1)
            total = Op::combine(total, value);
    return total;
}

/* The fastest of those timed on an H100. Tall windows need tall tiles, which must be narrower. */
using gi_short_rows = gi_lines_shape<255, 1, 2048, 128, 5, 8>;
using gi_long_rows = gi_lines_shape<1023, 1, 2048, 128, 7, 6>;
using gi_short_columns = gi_lines_shape<255, 16, 512, 512, 6, 2>;
using gi_long_columns = gi_lines_shape<1023, 8, 1024, 256, 8, 3>;

template <class Op, class Reads, class Sink>
void gi_reduce_in_one_launch(const gi_reduce<Sink> &job, cudaStream_t stream)
{
    if (gi_reduce_fits_tile(job.size))
        gi_reduce_tile<Op, Reads>(job, stream);
    else if (job.size.width > gi_short_rows::max_size)
        gi_reduce_rows<Op, Reads, gi_long_rows>(job, stream);
    else if (job.size.width > 1)
        gi_reduce_rows<Op, Reads, gi_short_rows>(job, stream);
    else if (job.size.height > gi_short_columns::max_size)
        gi_reduce_columns<Op, Reads, gi_long_columns>(job, stream);
    else
        gi_reduce_columns<Op, Reads, gi_short_columns>(job, stream);
}

template <class Op, class Reads, class Sink>
void gi_reduce_with_reads(const gi_call *call, const gi_reduce<Sink> &job)
{
    cudaStream_t stream = (cudaStream_t)call->stream;
    gi_size in = { job.source.plane.width, job.source.plane.height };
    gi_rows rows = job.sink.out.rows;
    if (gi_reduce_temp(job.size, in, rows.count).width == 0)
        return gi_reduce_in_one_launch<Op, Reads>(job, stream);

    auto totals = job.source;
    totals.replaces_nan = false;
    totals.plane = call->temp;
    totals.plane.width = in.width;
    totals.plane.height = job.sink.out.height;
    totals.plane.rows = rows;
    totals.outside = gi_reduce_flat<Op>(job.source.outside, job.size.height);
    totals.last_row = rows.first + rows.count - 1;
    gi_reduce<Sink> down = {
        job.source, { 1, job.size.height }, { 0, job.lead.height }, job.sink.plain(totals.plane)
    };
    gi_reduce<Sink> along = { totals, { job.size.width, 1 }, { job.lead.width, 0 }, job.sink };
    gi_reduce_in_one_launch<Op, Reads>(down, stream);
    gi_reduce_in_one_launch<Op, Reads>(along, stream);
}

/* The call's input with the window's border and NaN mode. A pixel that is left out reads as the
 * identity. With `counts`, every other pixel reads as 1. */
template <class Op>
gi_source gi_reduce_source(const gi_call *call, const gi_window *window, bool counts)
{
    gi_source source = gi_window_source(call, window);
    source.replaces_nan = window->nan != GI_NAN_PROPAGATE;
    source.counts = counts;
    source.nan_value = Op::identity();
    source.outside = window->border == GI_BORDER_SHRINK ? Op::identity()
                                                        : source.substitute((float)window->fill);
    return source;
}

/* Queues the reduction of the source's windows. The call's `temp` is sized by gi_reduce_temp(). */
template <class Op, class Sink>
void gi_reduce_windows(const gi_call *call, const gi_window *window,
                       const typename Sink::source &source, const Sink &sink)
{
    gi_size size = window->size;
    gi_size lead = { gi_window_lead(window, size.width), gi_window_lead(window, size.height) };
    gi_reduce<Sink> job = { source, size, lead, sink };
    if (gi_reads_textures(call))
        gi_reduce_with_reads<Op, gi_texture_reads>(call, job);
    else
        gi_reduce_with_reads<Op, gi_global_reads>(call, job);
}

#endif

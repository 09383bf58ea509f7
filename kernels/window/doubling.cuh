/* Doubling in registers: one thread reduces a run of adjacent windows along one axis, in the order
 * that kernels/boxcar/boxcar.h specifies.
 *
 * An `Op` has `static float identity()` and `static float combine(float earlier, float later)`. A
 * `Sink` has the plane `out`; `put(x, y, quad)`, which finishes and stores four results; and
 * `plain(plane)`, a Sink that stores them unfinished for a second launch. Its type `source` is
 * gi_source or derives from it. */
#ifndef GI_KERNELS_WINDOW_DOUBLING_CUH
#define GI_KERNELS_WINDOW_DOUBLING_CUH

#include "kernels/window/source.cuh"

enum {
    GI_RUN = 16,                    /* windows per thread; also the longest block made at once */
    GI_RUN_VALUES = 2 * GI_RUN - 1, /* what a run of such blocks covers */
};

/* One launch: the window of output (x, y) starts at (x - lead.width, y - lead.height). */
template <class Sink> struct gi_reduce {
    typename Sink::source source;
    gi_size size, lead;
    Sink sink;
};

template <class Op> __device__ void gi_start_run(float (&totals)[GI_RUN])
{
#pragma unroll
    for (int i = 0; i < GI_RUN; i++)
        totals[i] = Op::identity();
}

/* Combines values[offset + i] into totals[i], for an offset among the COUNT from FIRST. Registers
 * have no run-time index, so this branches to the code for that offset. */
template <class Op, int FIRST, int COUNT>
__device__ void gi_take_blocks(float (&totals)[GI_RUN], const float (&values)[GI_RUN_VALUES],
                               int offset)
{
    if constexpr (COUNT == 1) {
#pragma unroll
        for (int i = 0; i < GI_RUN; i++)
            totals[i] = Op::combine(totals[i], values[FIRST + i]);
    } else if (offset & COUNT / 2) {
        gi_take_blocks<Op, FIRST + COUNT / 2, COUNT / 2>(totals, values, offset);
    } else {
        gi_take_blocks<Op, FIRST, COUNT / 2>(totals, values, offset);
    }
}

/* Turns blocks of BLOCK values into blocks of twice that. */
template <class Op, int BLOCK> __device__ void gi_double_blocks(float (&values)[GI_RUN_VALUES])
{
#pragma unroll
    for (int i = 0; i + 2 * BLOCK <= GI_RUN_VALUES; i++)
        values[i] = Op::combine(values[i], values[i + BLOCK]);
}

/* Combines into `totals` the blocks of `size` that are shorter than GI_RUN. If it has longer ones,
 * the first GI_RUN values end up as blocks of GI_RUN. */
template <class Op, int BLOCK = 1>
__device__ void gi_reduce_short_blocks(float (&totals)[GI_RUN], float (&values)[GI_RUN_VALUES],
                                       int size)
{
    if constexpr (BLOCK < GI_RUN) {
        if (size & BLOCK)
            gi_take_blocks<Op, 0, BLOCK>(totals, values, size);
        if (size >= 2 * BLOCK) {
            gi_double_blocks<Op, BLOCK>(values);
            gi_reduce_short_blocks<Op, 2 * BLOCK>(totals, values, size);
        }
    }
}

/* Loads what a run of windows of `size` covers; its values lie STRIDE apart. */
template <int STRIDE>
__device__ void gi_load_run(float (&values)[GI_RUN_VALUES], const float *first, int size)
{
#pragma unroll
    for (int i = 0; i < GI_RUN_VALUES; i++)
        values[i] = i < GI_RUN || i - GI_RUN + 1 < size ? first[i * STRIDE] : 0.0f;
}

template <class Op, int STRIDE>
__device__ void gi_load_full_blocks(float (&values)[GI_RUN_VALUES], const float *first)
{
    gi_load_run<STRIDE>(values, first, GI_RUN);
    gi_double_blocks<Op, 1>(values);
    gi_double_blocks<Op, 2>(values);
    gi_double_blocks<Op, 4>(values);
    gi_double_blocks<Op, 8>(values);
}

/* Combines into `totals` a run of windows of `size`, which is at most MAX_SIZE: 15, 31 or 63. */
template <class Op, int STRIDE, int MAX_SIZE>
__device__ void gi_reduce_run(float (&totals)[GI_RUN], const float *first, int size)
{
    float values[GI_RUN_VALUES];
    if (size % GI_RUN) {
        gi_load_run<STRIDE>(values, first, size % GI_RUN);
        gi_reduce_short_blocks<Op>(totals, values, size % GI_RUN);
    }
    if (MAX_SIZE >= GI_RUN && size & GI_RUN) {
        gi_load_full_blocks<Op, STRIDE>(values, first + size % GI_RUN * STRIDE);
        gi_take_blocks<Op, 0, 1>(totals, values, 0);
    }
    if (MAX_SIZE >= 2 * GI_RUN && size & 2 * GI_RUN) {
        float later[GI_RUN_VALUES];
        first += size % (2 * GI_RUN) * STRIDE;
        gi_load_full_blocks<Op, STRIDE>(values, first);
        gi_load_full_blocks<Op, STRIDE>(later, first + GI_RUN * STRIDE);
#pragma unroll
        for (int i = 0; i < GI_RUN; i++)
            totals[i] = Op::combine(totals[i], Op::combine(values[i], later[i]));
    }
}

#endif

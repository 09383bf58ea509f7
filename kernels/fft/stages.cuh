/* Complex transforms of a few lines side by side, by one block of threads.
 *
 * A thread stays with one line. The first and last stages can take their points from anywhere and
 * put them anywhere, which saves a pass two trips through shared memory. */
#ifndef GI_KERNELS_FFT_STAGES_CUH
#define GI_KERNELS_FFT_STAGES_CUH

#include <type_traits>

#include "kernels/fft/passes.h"

/* What one thread knows of its line. */
struct gi_line {
    const gi_fft_stages &stages;
    gi_fft_tables tables;
    gi_fft_point *points; /* of this line; the others' lie between them */
    int shift;            /* the block has 1 << shift lines */
    int first, step;      /* the thread's share of the line's work */

    __device__ gi_fft_point &operator[](int position) const
    {
        return points[position << shift];
    }
};

/* A thread whose line does not exist gets no work, but must still come to every barrier. */
template <bool is_long>
static __device__ gi_line gi_line_of(const gi_fft_stages &stages, const gi_plane &tables,
                                     const gi_plane &temp, int shift, bool exists)
{
    extern __shared__ gi_fft_point gi_shared_points[];
    gi_fft_point *points =
        is_long ? (gi_fft_point *)gi_plane_row(&temp, blockIdx.x) : gi_shared_points;
    return { stages,
             gi_fft_tables_in(&tables),
             points + (threadIdx.x & ((1 << shift) - 1)),
             shift,
             exists ? (int)threadIdx.x >> shift : stages.length,
             (int)blockDim.x >> shift };
}

/* Calls work(radix) with the radix as a constant. */
template <class Work> static __device__ __forceinline__ void gi_with_radix(int radix, Work work)
{
    if (radix == 8)
        work(std::integral_constant<int, 8>());
    else if (radix == 5)
        work(std::integral_constant<int, 5>());
    else if (radix == 4)
        work(std::integral_constant<int, 4>());
    else if (radix == 3)
        work(std::integral_constant<int, 3>());
    else
        work(std::integral_constant<int, 2>());
}

struct gi_unchanged {
    __device__ gi_fft_point operator()(int, gi_fft_point point) const
    {
        return point;
    }
};

/* Runs a stage whose blocks are `block` long, and gives the length of the next one's. `admit` sees
 * each point only when all of a butterfly's loads are under way. */
template <bool is_inverse, bool is_last, class Load, class Store, class Admit = gi_unchanged>
static __device__ __forceinline__ int gi_stage(const gi_line &line, int stage, int block, Load load,
                                               Store store, Admit admit = {})
{
    int span = 1;
    gi_with_radix(line.stages.radices[stage], [&](auto constant) {
        constexpr int radix = decltype(constant)::value;
        span = is_last ? 1 : block / radix;
        const gi_complex *twiddles = gi_fft_twiddles(&line.tables, line.stages.length, block);
        for (int i = line.first; i < line.stages.length / radix; i += line.step) {
            int j = (unsigned)i % (unsigned)span, start = (i - j) * radix + j;
            gi_fft_point v[GI_FFT_MAX_RADIX];
#pragma unroll
            for (int q = 0; q < radix; q++)
                v[q] = load(start + q * span);
#pragma unroll
            for (int q = 0; q < radix; q++)
                v[q] = admit(start + q * span, v[q]);
            gi_fft_step(radix, is_inverse, is_last, v, twiddles + j, span);
#pragma unroll
            for (int q = 0; q < radix; q++)
                store(start + q * span, v[q]);
        }
    });
    __syncthreads();
    return span;
}

struct gi_from_line {
    const gi_line &line;
    __device__ gi_fft_point operator()(int position) const
    {
        return line[position];
    }
};

struct gi_to_line {
    const gi_line &line;
    __device__ void operator()(int position, gi_fft_point point) const
    {
        line[position] = point;
    }
};

/* Every forward stage but the last. */
template <class Load, class Admit = gi_unchanged>
static __device__ __forceinline__ void gi_forward_start(const gi_line &line, Load load,
                                                        Admit admit = {})
{
    int block =
        gi_stage<false, false>(line, 0, line.stages.length, load, gi_to_line{ line }, admit);
    for (int stage = 1; stage < line.stages.count - 1; stage++)
        block =
            gi_stage<false, false>(line, stage, block, gi_from_line{ line }, gi_to_line{ line });
}

/* The last forward stage, or the inverse's first. */
template <bool is_inverse, class Load, class Store>
static __device__ __forceinline__ void gi_last_stage(const gi_line &line, Load load, Store store)
{
    gi_stage<is_inverse, true>(line, line.stages.count - 1, 0, load, store);
}

/* The inverse stages that follow gi_last_stage, down to stage `until`. */
static __device__ __forceinline__ void gi_inverse_stages(const gi_line &line, int until)
{
    int block = line.stages.radices[line.stages.count - 1];
    for (int stage = line.stages.count - 2; stage >= until; stage--) {
        block *= line.stages.radices[stage];
        gi_stage<true, false>(line, stage, block, gi_from_line{ line }, gi_to_line{ line });
    }
}

#endif

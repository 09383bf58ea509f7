/* A block holds a few whole lines in shared memory, so each pass reads and writes its data once. */
#include <cuda_runtime.h>

#include "kernels/fft/stages.cuh"

enum {
    MAX_THREADS = 512,
    /* Four numbers fill a sector of memory, so a block has four lines if they fit at all. */
    SECTOR_SHIFT = 2,
    CACHE_LINE_SHIFT = 4,
    SHARED_POINTS = GI_FFT_MAX_SHARED_LENGTH,
    /* Past four lines, a block stays small enough for several to share a multiprocessor. */
    SMALL_POINTS = 4096,
    POINTS_PER_THREAD = 16,
};

/* A launch is cut into items: 1 << shift lines of one slice or sheet. */
struct layout {
    int shift, items_each, items;
    gi_plane tables, temp;
    void *out, *source, *measured;

    __device__ int part(int item) const
    {
        return item / items_each;
    }
    __device__ int line(int item) const
    {
        return (item % items_each << shift) + (threadIdx.x & ((1 << shift) - 1));
    }
};

/* Kept out of line, as the stages unroll their loads. */
static __device__ __noinline__ gi_fft_point border_pair(const gi_fft_forward_args &args,
                                                        const float *row, int x)
{
    return gi_complex_of(gi_fft_source_sample(&args, row, x),
                         gi_fft_source_sample(&args, row, x + 1));
}

static __device__ __noinline__ int border_entry(int border, int entry, int held)
{
    return gi_border_position(border, entry, held);
}

template <bool is_long>
static __global__ void __launch_bounds__(MAX_THREADS, 2)
    forward_rows(const __grid_constant__ gi_fft_forward_args args,
                 const __grid_constant__ layout at)
{
    for (int item = blockIdx.x; item < at.items; item += gridDim.x) {
        int slice = args.tiling.slices.first + at.part(item), y = at.line(item);
        gi_line line =
            gi_line_of<is_long>(args.stages, at.tables, at.temp, at.shift, y < args.height);
        gi_fft_place place = gi_fft_place_of(&args.tiling, slice);
        const float *row = gi_fft_source_row(&args, at.source, place, y);
        int left = place.x - args.lead.width;
        unsigned inside = row ? args.tiling.image.width - 1 : 0;
        bool is_aligned = ((uintptr_t)row + left * sizeof(float)) % sizeof(gi_fft_point) == 0;

        gi_forward_start(
            line,
            [&](int position) {
                int x = left + 2 * position;
                if ((unsigned)x >= inside)
                    return border_pair(args, row, x);
                return is_aligned ? *(const gi_fft_point *)(row + x)
                                  : gi_complex_of(row[x], row[x + 1]);
            },
            [&](int, gi_fft_point pair) {
                return gi_complex_of(gi_fft_admit(pair.re, args.scale, args.hole),
                                     gi_fft_admit(pair.im, args.scale, args.hole));
            });
        gi_last_stage<false>(line, gi_from_line{ line }, gi_to_line{ line });

        int length = args.stages.length;
        gi_fft_point *spectrum =
            (gi_fft_point *)gi_strided_row(at.out, args.tiling.spectrum_strides, slice, y);
#pragma unroll 4
        for (int k = line.first; k <= length / 2; k += line.step) {
            gi_fft_point low = line[__ldg(line.tables.positions + k)];
            gi_fft_point high = line[__ldg(line.tables.positions + (k ? length - k : 0))];
            gi_fft_split(false, line.tables.splits[k], &low, &high);
            spectrum[length - k] = high;
            spectrum[k] = low;
        }
        if (!is_long)
            return;
        __syncthreads();
    }
}

/* Ends the samples of a row in pairs. `out` and `measured` are where sample `skip` belongs. */
template <gi_fft_ending ending>
static __device__ __forceinline__ void end_row(const gi_fft_inverse_args &args, const gi_line &line,
                                               float *out, const float *measured, int width)
{
    gi_fft_finish finish = args.finish;
    finish.ending = ending;
    constexpr int AT_ONCE = ending == GI_FFT_STORE ? 2 : 4;
    int pairs = (args.skip % 2 + width + 1) / 2;
    if (line.first == args.stages.length)
        return;
    for (int first = line.first; first < pairs; first += AT_ONCE * line.step) {
        float old[AT_ONCE][2] = {}, samples[AT_ONCE][2] = {};
#pragma unroll
        for (int i = 0; i < 2 * AT_ONCE; i++) {
            int x = 2 * (first + i / 2 * line.step) + i % 2 - args.skip % 2;
            if (gi_fft_reads_out(ending) && (unsigned)x < (unsigned)width)
                old[i / 2][i % 2] = out[x];
            if (gi_fft_reads_measured(ending) && (unsigned)x < (unsigned)width)
                samples[i / 2][i % 2] = measured[x];
        }
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            int pair = first + i * line.step, x = 2 * pair - args.skip % 2;
            if (pair >= pairs)
                break;
            gi_fft_point values = line[args.skip / 2 + pair];
            float2 result = { gi_fft_end(finish, values.re, old[i][0], samples[i][0]),
                              gi_fft_end(finish, values.im, old[i][1], samples[i][1]) };
            if (x >= 0 && x + 1 < width && (uintptr_t)(out + x) % sizeof result == 0) {
                *(float2 *)(out + x) = result;
                continue;
            }
            if (x >= 0)
                out[x] = result.x;
            if (x + 1 < width)
                out[x + 1] = result.y;
        }
    }
}

static __device__ __forceinline__ void load_spectrum(const gi_line &line,
                                                     const gi_fft_point *spectrum)
{
    constexpr int AT_ONCE = 4;
    int length = line.stages.length;
    for (int first = line.first; first <= length / 2; first += AT_ONCE * line.step) {
        gi_fft_point low[AT_ONCE], high[AT_ONCE];
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            int k = min(first + i * line.step, length / 2);
            low[i] = spectrum[k];
            high[i] = spectrum[length - k];
        }
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            int k = first + i * line.step;
            if (k > length / 2)
                break;
            if (k == 0)
                low[i].im = high[i].im = 0;
            gi_fft_split(true, line.tables.splits[k], &low[i], &high[i]);
            line[line.tables.positions[k ? length - k : 0]] = high[i];
            line[line.tables.positions[k]] = low[i];
        }
    }
    __syncthreads();
}

template <bool is_long>
static __global__ void __launch_bounds__(MAX_THREADS, 2)
    inverse_rows(const __grid_constant__ gi_fft_inverse_args args,
                 const __grid_constant__ layout at)
{
    const gi_fft_tiling &tiling = args.tiling;
    for (int item = blockIdx.x; item < at.items; item += gridDim.x) {
        int slice = tiling.slices.first + at.part(item), y = at.line(item);
        gi_fft_place place = gi_fft_place_of(&tiling, slice);
        gi_size size = gi_fft_result_size(&tiling, place);
        gi_line line =
            gi_line_of<is_long>(args.stages, at.tables, at.temp, at.shift, y < size.height);
        load_spectrum(line,
                      (gi_fft_point *)gi_strided_row(at.source, tiling.spectrum_strides, slice, y));
        gi_last_stage<true>(line, gi_from_line{ line }, gi_to_line{ line });
        gi_inverse_stages(line, 0);

        y += place.y;
        float *out = (float *)gi_strided_row(at.out, tiling.image_strides, place.z, y) + place.x;
        const float *measured =
            (float *)gi_strided_row(at.measured, args.measured_strides, place.z, y) + place.x;
        switch (args.finish.ending) {
        case GI_FFT_STORE:
            end_row<GI_FFT_STORE>(args, line, out, measured, size.width);
            break;
        case GI_FFT_MARK:
            end_row<GI_FFT_MARK>(args, line, out, measured, size.width);
            break;
        case GI_FFT_MULTIPLY:
            end_row<GI_FFT_MULTIPLY>(args, line, out, measured, size.width);
            break;
        case GI_FFT_RATIO:
            end_row<GI_FFT_RATIO>(args, line, out, measured, size.width);
            break;
        case GI_FFT_MEND:
            end_row<GI_FFT_MEND>(args, line, out, measured, size.width);
            break;
        }
        if (!is_long)
            return;
        __syncthreads();
    }
}

/* The entries of one line in global memory. */
struct strided {
    char *first;
    size_t stride;
    __device__ gi_fft_point &operator[](int entry) const
    {
        return *(gi_fft_point *)(first + (unsigned)entry * stride);
    }
};

/* The last forward stage, the product and the first inverse stage, all in registers. */
static __device__ __forceinline__ void apply_filter(const gi_line &line, strided filter,
                                                    bool conjugates)
{
    gi_with_radix(line.stages.radices[line.stages.count - 1], [&](auto constant) {
        constexpr int radix = decltype(constant)::value;
        int count = line.stages.length / radix;
        for (int i = line.first; i < count; i += line.step) {
            int frequency = line.tables.frequencies[i * radix];
            gi_fft_point v[GI_FFT_MAX_RADIX], factors[radix];
#pragma unroll
            for (int q = 0; q < radix; q++) {
                factors[q] = filter[frequency + q * count];
                v[q] = line[i * radix + q];
            }
            gi_fft_step(radix, false, true, v, NULL, 1);
#pragma unroll
            for (int q = 0; q < radix; q++)
                v[q] = gi_complex_multiply(v[q], gi_complex_conjugate_if(conjugates, factors[q]));
            gi_fft_step(radix, true, true, v, NULL, 1);
#pragma unroll
            for (int q = 0; q < radix; q++)
                line[i * radix + q] = v[q];
        }
    });
    __syncthreads();
}

/* GI_FFT_CONVOLVE stands for GI_FFT_CORRELATE too. */
template <bool is_long, gi_fft_direction direction>
static __global__ void __launch_bounds__(MAX_THREADS, 2)
    transform_lines(const __grid_constant__ gi_fft_lines_args args,
                    const __grid_constant__ layout at)
{
    for (int item = blockIdx.x; item < at.items; item += gridDim.x) {
        int sheet = at.part(item), column = at.line(item);
        gi_line line =
            gi_line_of<is_long>(args.stages, at.tables, at.temp, at.shift, column < args.width);
        size_t left = column * sizeof(gi_fft_point);
        strided stored = { (char *)at.out + gi_fft_sheet_offset(&args, sheet) + left,
                           args.entry_stride };
        const int *frequencies = line.tables.frequencies;

        if (direction == GI_FFT_INVERSE)
            gi_last_stage<true>(
                line, [&](int position) { return stored[__ldg(frequencies + position)]; },
                gi_to_line{ line });
        else
            gi_forward_start(line, [&](int position) {
                int entry = position - args.lead;
                if ((unsigned)entry >= (unsigned)args.held)
                    entry = border_entry(args.border, entry, args.held);
                return entry == GI_OUTSIDE ? gi_complex_of(0, 0) : stored[entry];
            });
        if (direction == GI_FFT_CONVOLVE)
            apply_filter(
                line,
                { (char *)at.source + gi_fft_sheet_offset(&args, sheet % args.sheets) + left,
                  args.entry_stride },
                args.direction == GI_FFT_CORRELATE);
        if (direction == GI_FFT_FORWARD) {
            gi_last_stage<false>(line, gi_from_line{ line }, [&](int position, gi_fft_point point) {
                stored[__ldg(frequencies + position)] = point;
            });
        } else {
            gi_inverse_stages(line, 1);
            gi_stage<true, false>(line, 0, args.stages.length, gi_from_line{ line },
                                  [&](int position, gi_fft_point point) {
                                      int entry = position - args.wanted.first;
                                      if ((unsigned)entry < (unsigned)args.wanted.count)
                                          stored[entry] = point;
                                  });
        }
        if (!is_long)
            return;
    }
}

/* `max_shift` is for the most lines side by side that the pass gains from. */
template <class Args>
static void launch(const gi_call *call, void (*shared_kernel)(Args, layout),
                   void (*long_kernel)(Args, layout), int parts, int lines_each, int max_shift)
{
    const Args &args = *(const Args *)call->args;
    int length = args.stages.length, shift = 0;
    while (shift < max_shift &&
           length << (shift + 1) <= (shift < SECTOR_SHIFT ? SHARED_POINTS : SMALL_POINTS))
        shift++;
    layout at = { shift,
                  GI_DIV_UP(lines_each, 1 << shift),
                  0,
                  call->in[0],
                  call->temp,
                  call->out.data,
                  call->in[1].data,
                  call->in[2].data };
    at.items = parts * at.items_each;
    cudaStream_t stream = (cudaStream_t)call->stream;
    if (length > GI_FFT_MAX_SHARED_LENGTH) {
        long_kernel<<<GI_MIN(at.items, (int)GI_FFT_LONG_BLOCKS), MAX_THREADS, 0, stream>>>(args,
                                                                                           at);
        return;
    }
    int points = length << shift;
    int threads = GI_MIN(GI_ROUND_UP(GI_DIV_UP(points, POINTS_PER_THREAD), 32), (int)MAX_THREADS);
    if (points > SMALL_POINTS)
        cudaFuncSetAttribute(shared_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             SHARED_POINTS * sizeof(gi_fft_point));
    shared_kernel<<<at.items, threads, points * sizeof(gi_fft_point), stream>>>(args, at);
}

void gi_fft_forward_cuda(const gi_call *call)
{
    const gi_fft_forward_args *args = (const gi_fft_forward_args *)call->args;
    launch(call, forward_rows<false>, forward_rows<true>, args->tiling.slices.count, args->height,
           SECTOR_SHIFT);
}

void gi_fft_inverse_cuda(const gi_call *call)
{
    const gi_fft_inverse_args *args = (const gi_fft_inverse_args *)call->args;
    launch(call, inverse_rows<false>, inverse_rows<true>, args->tiling.slices.count,
           args->tiling.step.height, SECTOR_SHIFT);
}

template <gi_fft_direction direction> static void launch_lines(const gi_call *call)
{
    const gi_fft_lines_args *args = (const gi_fft_lines_args *)call->args;
    launch(call, transform_lines<false, direction>, transform_lines<true, direction>,
           args->groups * args->sheets, args->width, CACHE_LINE_SHIFT);
}

void gi_fft_lines_cuda(const gi_call *call)
{
    gi_fft_direction direction = ((const gi_fft_lines_args *)call->args)->direction;
    if (direction == GI_FFT_FORWARD)
        launch_lines<GI_FFT_FORWARD>(call);
    else if (direction == GI_FFT_INVERSE)
        launch_lines<GI_FFT_INVERSE>(call);
    else
        launch_lines<GI_FFT_CONVOLVE>(call);
}

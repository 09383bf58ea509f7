/* A vector of pixels at a time goes through all the frames, which then lie in the first-level
 * cache. From one window to the next, at most one frame leaves and one enters. */
#include "kernels/stack/rolling.h"
#include "kernels/stack/sort_simd.h"

enum {
    AHEAD = 2 * GI_HOST_ALIGN / sizeof(float), /* too many streams for the hardware prefetcher */
    INFINITY_BITS = 0x7f800000,
    FRACTION_BITS = 23,
};

/* One vector of pixels in every frame and every result. */
struct column {
    const float *in;
    float *out;
    ptrdiff_t in_stride, out_stride;
    int first_window, size, depth, result_count;
    bool omits_nan;
};

GI_INLINE struct gi_span window_of(const struct column *column, int result)
{
    return gi_rolling_window(column->first_window, column->size, column->depth, result);
}

GI_INLINE gi_vfloat samples_of(const struct column *column, int frame)
{
    return gi_vload(column->in + frame * column->in_stride);
}

GI_INLINE gi_vfloat entering_samples(const struct column *column, int frame)
{
    __builtin_prefetch(column->in + frame * column->in_stride + AHEAD, 0, 2);
    return samples_of(column, frame);
}

GI_INLINE float *result_of(const struct column *column, int result)
{
    float *to = column->out + result * column->out_stride;
    __builtin_prefetch(to + AHEAD, 1, 2);
    return to;
}

struct sums {
    gi_vdouble halves[2]; /* with 0 for each NaN */
    gi_vint nans;
};

/* Returns the bits of the magnitudes that it added. `sign` must be a constant, 1 or -1. */
GI_INLINE gi_vint add_samples(struct sums *sums, gi_vfloat samples, int sign)
{
    gi_vint is_nan = gi_visnan(samples), numbers = (gi_vint)samples & ~is_nan;
    sums->nans = sign > 0 ? sums->nans - is_nan : sums->nans + is_nan;
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
        gi_vdouble value = gi_vwiden_half((gi_vfloat)numbers, half);
        sums->halves[half] = sign > 0 ? sums->halves[half] + value : sums->halves[half] - value;
    }
    return numbers & INT32_MAX;
}

GI_INLINE void store_sums(const struct column *column, const struct sums *sums, int count,
                          bool is_mean, float *result)
{
    gi_vfloat divisors =
        is_mean ? __builtin_convertvector(count - sums->nans, gi_vfloat) : gi_vsplat(1);
    if (!column->omits_nan)
        divisors = gi_vselect(sums->nans > 0, gi_vsplat(gi_nan()), divisors);
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
        gi_vdouble divisor = gi_vwiden_half(divisors, half);
        gi_vstore_narrowed(result + half * GI_F64_LANES,
                           is_mean ? sums->halves[half] / divisor : sums->halves[half] * divisor);
    }
}

/* Sums that slide have the bits of sums from the start of each window if no addition rounds. None
 * does if the samples' 24 bits, the spread of their exponents and the carries fit the 53 bits of
 * float64. That holds for camera counts and for most other data. Returns whether it held. */
GI_INLINE bool slide_sums(const struct column *column, bool is_mean)
{
    struct sums sums = { 0 };
    gi_vint largest = { 0 }, smallest = largest + INT32_MAX; /* but not zero */
    for (int result = 0, first = 0, end = 0; result < column->result_count; result++) {
        struct gi_span window = window_of(column, result);
        for (; first < window.first; first++)
            add_samples(&sums, samples_of(column, first), -1);
        for (; end < window.first + window.count; end++) {
            gi_vint magnitudes = add_samples(&sums, entering_samples(column, end), 1);
            largest = gi_vmax_int(largest, magnitudes);
            smallest = gi_vmin_int(smallest, (magnitudes - 1) & INT32_MAX);
        }
        store_sums(column, &sums, window.count, is_mean, result_of(column, result));
    }
    int carry_bits = 32 - __builtin_clz((unsigned)column->size);
    gi_vint spread = (largest >> FRACTION_BITS) - (smallest >> FRACTION_BITS);
    return !gi_vany((spread > 53 - 24 - carry_bits) | (largest == INFINITY_BITS));
}

GI_INLINE void roll_sums(const struct column *column, bool is_mean)
{
    if (slide_sums(column, is_mean))
        return;
    for (int result = 0; result < column->result_count; result++) {
        struct gi_span window = window_of(column, result);
        struct sums sums = { 0 };
        for (int frame = window.first; frame < window.first + window.count; frame++)
            add_samples(&sums, samples_of(column, frame), 1);
        store_sums(column, &sums, window.count, is_mean, result_of(column, result));
    }
}

/* gi_running_take for two runs of frames. It is associative, so runs can be combined beforehand. */
GI_INLINE gi_vfloat extreme_of(gi_vfloat earlier, gi_vfloat later, bool is_max, bool omits_nan)
{
    gi_vint beats = is_max ? later > earlier : later < earlier;
    return gi_vselect(beats | gi_visnan(omits_nan ? earlier : later), later, earlier);
}

/* Van Herk's method. A window is cut at `split`. `older` has the extreme from each frame up to the
 * split, and `newer` that of the frames after it. */
GI_INLINE void roll_extremes(const struct column *column, gi_vfloat *older, bool is_max)
{
    bool omits_nan = column->omits_nan;
    gi_vfloat newer = { 0 };
    for (int result = 0, split = 0, end = 0; result < column->result_count; result++) {
        struct gi_span window = window_of(column, result);
        if (window.first >= split) {
            end = split = window.first + window.count;
            gi_vfloat run = older[0] = entering_samples(column, split - 1);
            for (int i = 1; i < window.count; i++)
                older[i] = run =
                    extreme_of(entering_samples(column, split - 1 - i), run, is_max, omits_nan);
        } else if (end < window.first + window.count) {
            gi_vfloat samples = entering_samples(column, end);
            newer = end++ == split ? samples : extreme_of(newer, samples, is_max, omits_nan);
        }
        gi_vfloat value = older[split - 1 - window.first];
        gi_vstore(result_of(column, result),
                  end > split ? extreme_of(value, newer, is_max, omits_nan) : value);
    }
}

/* Takes `leaving` out of the sorted keys and puts `entering` in. keys[count] is GI_LAST_KEY. */
GI_INLINE void replace_key(gi_vint *keys, int count, gi_vint leaving, gi_vint entering)
{
    gi_vint before = (gi_vint){ 0 } + INT32_MIN, here = keys[0];
#pragma GCC unroll 2
    for (int i = 0; i < count; i++) {
        gi_vint next = keys[i + 1];
        gi_vint remaining = here < leaving;
        remaining = (remaining & here) | (~remaining & next);
        keys[i] = gi_vmax_int(before, gi_vmin_int(remaining, entering));
        before = remaining;
        here = next;
    }
}

/* The window stays sorted. GI_LAST_KEY stands for the frames that a short window lacks. */
GI_INLINE void roll_medians(const struct gi_call *call, const struct column *column, int x, int y)
{
    const gi_vint absent = (gi_vint){ 0 } + GI_LAST_KEY, infinity = (gi_vint){ 0 } + INFINITY_BITS;
    gi_vint *keys = call->temp.data;
    int room = GI_MIN(column->size, column->depth), first = 0, end = window_of(column, 0).count;
    gi_sort_pixels(call, x, y, end, keys);
    for (int i = end; i <= room; i++)
        keys[i] = absent;
    for (int result = 0; result < column->result_count; result++) {
        struct gi_span window = window_of(column, result);
        gi_vint leaving = absent, entering = absent;
        if (first < window.first)
            leaving = gi_vorder_keys((gi_vint)samples_of(column, first++), infinity);
        if (end < window.first + window.count)
            entering = gi_vorder_keys((gi_vint)entering_samples(column, end++), infinity);
        if (result > 0)
            replace_key(keys, room, leaving, entering);
        gi_store_medians(keys, window.count, column->omits_nan, result_of(column, result));
    }
}

void GI_SIMD_NAME(gi_rolling)(const struct gi_call *call)
{
    const struct gi_stack_args *args = call->args;
    const struct gi_plane *out = &call->out;
    struct column column = {
        .in_stride = (ptrdiff_t)(call->in[0].pitch / sizeof(float)) * call->frame_rows,
        .out_stride = (ptrdiff_t)(out->pitch / sizeof(float)) * call->frame_rows,
        .first_window = call->first_window,
        .size = args->grouping.window,
        .depth = call->depth,
        .result_count = call->result_count,
        .omits_nan = args->omits_nan,
    };
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        for (int x = 0; x < out->width; x += GI_LANES) {
            column.in = gi_gathered_row(call, 0, y) + x;
            column.out = (float *)gi_plane_row(out, y) + x;
            if (args->method == GI_STACK_MEDIAN)
                roll_medians(call, &column, x, y);
            else if (args->method == GI_STACK_MEAN)
                roll_sums(&column, true);
            else if (args->method == GI_STACK_SUM)
                roll_sums(&column, false);
            else if (args->method == GI_STACK_MIN)
                roll_extremes(&column, call->temp.data, false);
            else
                roll_extremes(&column, call->temp.data, true);
        }
    }
}

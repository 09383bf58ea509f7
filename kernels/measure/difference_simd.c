#include "kernels/measure/difference.h"

#include "kernels/ranks.h"
#include "kernels/simd.h"

enum { PARTIALS = GI_DIFFERENCE_PARTIALS, SEGMENT = 256 };

typedef uint32_t vunsigned __attribute__((vector_size(sizeof(gi_vint))));

/* A segment of finite pairs: every other pair has been replaced by zeros. */
struct segment {
    float result[SEGMENT], reference[SEGMENT];
    float within_ulp[SEGMENT]; /* 1 or 0 */
};

struct totals {
    gi_vint finite_pairs, unequal, lowest, highest;
    gi_vint needs_search;
    gi_vlong bad;
    gi_vdouble squares[PARTIALS / GI_F64_LANES];
};

/* The signed number of float32 steps from zero. */
GI_INLINE gi_vint steps_from_zero(gi_vint bits)
{
    return ((bits & INT32_MAX) ^ (bits >> 31)) - (bits >> 31);
}

static uint32_t whole_steps(double steps)
{
    return (uint32_t)fmin(steps, UINT32_MAX);
}

/* The part that is exact in 32 bits. */
GI_INLINE void count_steps(const float *result, const float *reference, int count,
                           const struct gi_difference_limits *limits, struct segment *segment,
                           struct totals *totals)
{
    const int32_t infinity = (int32_t)gi_float_bits(INFINITY);
    uint32_t ulp = whole_steps(limits->ulp), largest = whole_steps(limits->largest_steps);
    for (int x = 0; x < count; x += GI_LANES) {
        gi_vfloat a = gi_vload(result + x), b = gi_vload(reference + x);
        gi_vint b_is_finite = ((gi_vint)b & INT32_MAX) < infinity;
        gi_vint are_finite = (((gi_vint)a & INT32_MAX) < infinity) & b_is_finite;
        totals->needs_search |= ~are_finite & (a != b) & ~(gi_visnan(a) & gi_visnan(b));
        totals->finite_pairs -= are_finite;

        gi_vint a_bits = (gi_vint)a & are_finite, b_bits = (gi_vint)b & are_finite;
        gi_vint a_steps = steps_from_zero(a_bits), b_steps = steps_from_zero(b_bits);
        totals->lowest = gi_vmin_int(totals->lowest, b_steps | (~are_finite & infinity));
        totals->highest = gi_vmax_int(totals->highest, b_steps | (~are_finite & -infinity));
        vunsigned steps =
            (vunsigned)gi_vmax_int(a_steps, b_steps) - (vunsigned)gi_vmin_int(a_steps, b_steps);
        totals->unequal -= a_steps != b_steps;
        totals->needs_search |= steps > largest;

        gi_vstore(segment->result + x, (gi_vfloat)a_bits);
        gi_vstore(segment->reference + x, (gi_vfloat)b_bits);
        gi_vstore(segment->within_ulp + x, (gi_vfloat)((steps <= ulp) & (gi_vint)gi_vsplat(1)));
    }
}

GI_INLINE gi_vdouble magnitude(gi_vdouble value)
{
    return (gi_vdouble)((gi_vlong)value & INT64_MAX);
}

/* Returns whether some relative error comes so near the largest that it takes a division to tell.
 */
GI_INLINE bool sum_errors(const struct segment *segment, int count,
                          const struct gi_difference_limits *limits, struct totals *totals)
{
    double nearly_largest = limits->largest_relative * (1 - 0x1p-50);
    gi_vlong is_near = { 0 };
    for (int x = 0; x < count; x += PARTIALS) {
#pragma GCC unroll 8
        for (int i = 0; i < PARTIALS / GI_F64_LANES; i++) {
            int at = x + i * GI_F64_LANES;
            gi_vdouble b = gi_vload_widened(segment->reference + at), size = magnitude(b);
            gi_vdouble error = magnitude(gi_vload_widened(segment->result + at) - b);
            totals->squares[i] += error * error;
            totals->bad -= ~(error <= limits->atol + limits->rtol * size) &
                           (gi_vload_widened(segment->within_ulp + at) == 0);
            totals->needs_search |= (gi_vint)(error > limits->largest_error);
            is_near |= error > nearly_largest * size;
        }
    }
    return gi_vany((gi_vint)is_near);
}

static bool exceeds_relative(const struct segment *segment, int count, double largest)
{
    gi_vlong exceeds = { 0 };
    for (int x = 0; x < count; x += GI_F64_LANES) {
        gi_vdouble b = gi_vload_widened(segment->reference + x);
        exceeds |= magnitude((gi_vload_widened(segment->result + x) - b) / b) > largest;
    }
    return gi_vany((gi_vint)exceeds);
}

static float from_steps(int32_t steps)
{
    return steps < 0 ? -gi_float_from_bits((uint32_t)-steps) : gi_float_from_bits((uint32_t)steps);
}

bool GI_SIMD_NAME(gi_difference)(const float *result, const float *reference, int count,
                                 const struct gi_difference_limits *shared,
                                 struct gi_difference *summary)
{
    const struct gi_difference_limits limits = *shared; /* a copy that stores cannot change */
    int32_t lowest = (int32_t)gi_float_bits(INFINITY), highest = -lowest;
    struct totals totals = { .lowest = (gi_vint){ 0 } + lowest,
                             .highest = (gi_vint){ 0 } + highest };
    for (int x = 0; x < count; x += SEGMENT) {
        _Alignas(GI_HOST_ALIGN) struct segment segment;
        int length = GI_MIN(count - x, SEGMENT);
        count_steps(result + x, reference + x, length, &limits, &segment, &totals);
        if (sum_errors(&segment, length, &limits, &totals) &&
            exceeds_relative(&segment, length, limits.largest_relative))
            return false;
    }

    *summary = (struct gi_difference){ 0 };
    for (int i = 0; i < GI_LANES; i++) {
        summary->finite_pairs += totals.finite_pairs[i];
        summary->unequal += totals.unequal[i];
        lowest = GI_MIN(lowest, totals.lowest[i]);
        highest = GI_MAX(highest, totals.highest[i]);
    }
    for (int i = 0; i < GI_F64_LANES; i++)
        summary->bad += (int)totals.bad[i];
    for (int i = 0; i < PARTIALS; i++)
        summary->squared_errors += totals.squares[i / GI_F64_LANES][i % GI_F64_LANES];
    summary->reference_min = from_steps(lowest);
    summary->reference_max = from_steps(highest);
    return !gi_vany(totals.needs_search);
}

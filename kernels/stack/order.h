/* Statistics that need a pixel's samples in order: median, percentile and sigma clipping.
 *
 * Samples are sorted as integer keys, with those to leave out last. All arithmetic is in float64,
 * and every sum goes from the lowest sample up. */
#ifndef GI_KERNELS_STACK_ORDER_H
#define GI_KERNELS_STACK_ORDER_H

#include "kernels/ranks.h"
#include "kernels/stack/stack.h"

GI_BEGIN_C

/* Both are gather kernels. The second counts the samples that sigma clipping rejects. */
extern const struct gi_kernel gi_order_kernel, gi_rejected_kernel;
GI_DECLARE_PATHS(gi_order);
GI_DECLARE_PATHS(gi_rejected);

enum {
    GI_ORDER_BLOCK = 16,        /* the CPU sorts this many at once in registers */
    GI_ORDER_DEVICE_BLOCK = 64, /* and the GPU this many; it needs `temp` for more */
};

/* The MAD of a normal distribution, over its deviation, inverted. */
#define GI_MAD_TO_SIGMA 1.482602218505602

/* As Astropy does, clipping leaves out Inf too. */
GI_SHARED int32_t gi_order_key(int method, float sample)
{
    bool is_left_out =
        method == GI_STACK_SIGMA_CLIP ? !(fabsf(sample) < INFINITY) : sample != sample;
    return is_left_out ? GI_LAST_KEY : gi_signed_key(sample);
}

/* One pixel's sorted keys. */
struct gi_column {
    const int32_t *keys;
    size_t stride;
};

GI_SHARED double gi_column_at(struct gi_column column, int rank)
{
    return gi_from_signed_key(column.keys[(size_t)rank * column.stride]);
}

/* Of the ranks first..end-1, which must not be empty. */
GI_SHARED double gi_column_median(struct gi_column column, int first, int end)
{
    return (gi_column_at(column, (first + end - 1) / 2) + gi_column_at(column, (first + end) / 2)) /
           2;
}

/* The distance from `centre` to the furthest of the `count` samples nearest to it. */
GI_SHARED double gi_column_reach(struct gi_column column, int first, int end, double centre,
                                 int count)
{
    for (int last_start = end - count; first < last_start;) {
        int middle = first + (last_start - first) / 2;
        if (centre - gi_column_at(column, middle) > gi_column_at(column, middle + count) - centre)
            first = middle + 1;
        else
            last_start = middle;
    }
    double below = centre - gi_column_at(column, first);
    double above = gi_column_at(column, first + count - 1) - centre;
    return GI_MAX(below, above);
}

GI_SHARED double gi_column_mad(struct gi_column column, int first, int end, double median)
{
    return (gi_column_reach(column, first, end, median, (end - first + 1) / 2) +
            gi_column_reach(column, first, end, median, (end - first) / 2 + 1)) /
           2;
}

/* From sums of distances to the median, which is within a deviation of the mean. */
GI_SHARED double gi_deviation_of(double sum, double squares, double count)
{
    double variance = (squares - sum * sum / count) / count;
    return sqrt(variance < 0 ? 0 : variance);
}

GI_SHARED double gi_column_spread(const struct gi_stack_args *args, struct gi_column column,
                                  int first, int end, double median)
{
    if (args->uses_mad)
        return GI_MAD_TO_SIGMA * gi_column_mad(column, first, end, median);
    double sum = 0, squares = 0;
    for (int rank = first; rank < end; rank++) {
        double distance = gi_column_at(column, rank) - median;
        sum += distance;
        squares += distance * distance;
    }
    return gi_deviation_of(sum, squares, end - first);
}

/* Narrows first..end-1 to what lies within the bounds. */
GI_SHARED void gi_column_narrow(struct gi_column column, double low, double high, int *first,
                                int *end)
{
    while (*first < *end && gi_column_at(column, *first) < low)
        ++*first;
    while (*first < *end && gi_column_at(column, *end - 1) > high)
        --*end;
}

/* As in Astropy, the final bounds are applied to all samples again. */
GI_SHARED float gi_column_clip(const struct gi_stack_args *args, struct gi_column column, int count,
                               bool counts_rejected)
{
    double low = -INFINITY, high = INFINITY, sum = 0;
    int first = 0, end = count;
    for (int round = 0, before = -1;
         round < args->iterations && first < end && end - first != before; round++) {
        before = end - first;
        double median = gi_column_median(column, first, end);
        double reach = args->sigma * gi_column_spread(args, column, first, end, median);
        low = median - reach, high = median + reach;
        gi_column_narrow(column, low, high, &first, &end);
    }
    first = 0, end = count;
    gi_column_narrow(column, low, high, &first, &end);
    if (counts_rejected)
        return (float)(count - (end - first));
    for (int rank = first; rank < end; rank++)
        sum += gi_column_at(column, rank);
    return (float)(sum / (end - first));
}

/* How many of the `depth` samples are not left out. */
GI_SHARED int gi_column_count(struct gi_column column, int depth)
{
    while (depth > 0 && column.keys[(size_t)(depth - 1) * column.stride] == GI_LAST_KEY)
        depth--;
    return depth;
}

GI_SHARED float gi_column_result(const struct gi_stack_args *args, struct gi_column column,
                                 int depth, bool counts_rejected)
{
    int count = gi_column_count(column, depth);
    if (args->method == GI_STACK_SIGMA_CLIP)
        return gi_column_clip(args, column, count, counts_rejected);
    if (count == 0 || (count < depth && !args->omits_nan))
        return gi_nan();
    if (args->method == GI_STACK_MEDIAN)
        return (float)gi_column_median(column, 0, count);
    double at = gi_percentile_rank(args->q, (uint64_t)count);
    return (float)gi_between(gi_column_at(column, (int)floor(at)),
                             gi_column_at(column, (int)ceil(at)), at);
}

GI_END_C

#endif

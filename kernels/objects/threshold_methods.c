#include "kernels/objects/threshold_methods.h"

#include "kernels/pointwise/elementary.h"

typedef unsigned __int128 uint128;

/* The samples of the lowest bins. */
struct class
{
    uint64_t count, sum; /* of their bins' indexes */
};

static void add_bin(struct class *class, const struct gi_histogram *histogram, int bin)
{
    class->count += histogram->counts[bin];
    class->sum += histogram->counts[bin] * (uint64_t)bin;
}

static struct class all_samples(const struct gi_histogram *histogram)
{
    struct class all = { 0, 0 };
    for (int bin = 0; bin < histogram->bins; bin++)
        add_bin(&all, histogram, bin);
    return all;
}

/* The variance between two classes is gap^2 / sizes, but for a constant factor. */
struct separation {
    uint128 gap, sizes;
    double roughly;
};

enum { LIMBS = 6 };

static void multiply(uint64_t *product, uint128 factor)
{
    uint64_t before[LIMBS];
    memcpy(before, product, sizeof before);
    memset(product, 0, sizeof before);
    for (int half = 0; half < 2; half++) {
        uint128 carry = 0;
        for (int i = half; i < LIMBS; i++) {
            carry += (uint128)before[i - half] * (uint64_t)(factor >> 64 * half) + product[i];
            product[i] = (uint64_t)carry;
            carry >>= 64;
        }
    }
}

/* Near ties are settled in whole numbers. */
static bool separates_better(struct separation a, struct separation b)
{
    if (fabs(a.roughly - b.roughly) > 1e-12 * a.roughly)
        return a.roughly > b.roughly;
    uint64_t left[LIMBS] = { 1 }, right[LIMBS] = { 1 };
    for (int i = 0; i < 3; i++) {
        multiply(left, i ? a.gap : b.sizes);
        multiply(right, i ? b.gap : a.sizes);
    }
    int limb = LIMBS - 1;
    while (limb > 0 && left[limb] == right[limb])
        limb--;
    return left[limb] > right[limb];
}

static int otsu(const struct gi_histogram *histogram)
{
    struct class all = all_samples(histogram), lower = { 0, 0 };
    struct separation best = { 0, 1, 0 };
    int best_bin = 0;
    for (int bin = 0; bin < histogram->bins - 1; bin++) {
        if (!histogram->counts[bin])
            continue;
        add_bin(&lower, histogram, bin);
        struct separation here = {
            .gap = (uint128)all.sum * lower.count - (uint128)lower.sum * all.count,
            .sizes = (uint128)lower.count * (all.count - lower.count),
        };
        here.roughly = (double)here.gap * (double)here.gap / (double)here.sizes;
        if (separates_better(here, best)) {
            best = here;
            best_bin = bin;
        }
    }
    return best_bin;
}

/* Yen's criterion is the logarithm of this score, which has the same maximum. */
static int yen(const struct gi_histogram *histogram, double *squares_above)
{
    const uint64_t *counts = histogram->counts;
    squares_above[histogram->bins - 1] = 0;
    for (int bin = histogram->bins - 1; bin > 0; bin--)
        squares_above[bin - 1] = squares_above[bin] + (double)counts[bin] * (double)counts[bin];
    double all = (double)all_samples(histogram).count, lower = 0, squares = 0, best = 0;
    int best_bin = 0;
    for (int bin = 0; bin < histogram->bins - 1; bin++) {
        lower += (double)counts[bin];
        squares += (double)counts[bin] * (double)counts[bin];
        double sizes = lower * (all - lower),
               score = sizes * sizes / (squares * squares_above[bin]);
        if (score > best) {
            best = score;
            best_bin = bin;
        }
    }
    return best_bin;
}

/* The bin that lies furthest below the line from the peak to the end of the longer tail. */
static int triangle(const struct gi_histogram *histogram)
{
    const uint64_t *counts = histogram->counts;
    int peak = 0, last = histogram->bins - 1;
    for (int bin = 1; bin <= last; bin++)
        if (counts[bin] > counts[peak])
            peak = bin;
    bool from_the_top = peak < last - peak;
    int64_t length = from_the_top ? last - peak : peak, best = INT64_MIN;
    int best_bin = 0;
    for (int step = 0; step < length; step++) {
        int bin = from_the_top ? last - step : step;
        int64_t depth = (int64_t)counts[peak] * step - length * (int64_t)counts[bin];
        if (depth > best) {
            best = depth;
            best_bin = bin;
        }
    }
    return best_bin;
}

/* Half the least step between two values. */
static double li_tolerance(const struct gi_histogram *histogram)
{
    int least = histogram->bins;
    for (int bin = 1, previous = 0; bin < histogram->bins; bin++) {
        if (histogram->counts[bin]) {
            least = GI_MIN(least, bin - previous);
            previous = bin;
        }
    }
    /* Samples in neighbouring bins may lie as close as they like. */
    return histogram->is_whole ? 0.5 : (least - 1) / 2.0;
}

/* In bins above the least sample. The means rise with the threshold and it with them, so the
 * iteration moves one way, and ends. */
static double li(const struct gi_histogram *histogram)
{
    struct class all = all_samples(histogram), lower = { 0, 0 };
    const double centre = histogram->is_whole ? 0 : 0.5, tolerance = li_tolerance(histogram);
    double threshold = (double)all.sum / (double)all.count + centre;
    for (int end = 0, round = 0; round <= histogram->bins; round++) {
        while (end < histogram->bins - 1 && (end == 0 || end + centre <= threshold))
            add_bin(&lower, histogram, end++);
        while (end > 1 && end - 1 + centre > threshold) {
            end--;
            lower.count -= histogram->counts[end];
            lower.sum -= histogram->counts[end] * (uint64_t)end;
        }
        if (lower.sum == 0) /* the background has one value, whose logarithm is not defined */
            break;
        double back = (double)lower.sum / (double)lower.count + centre;
        double fore = (double)(all.sum - lower.sum) / (double)(all.count - lower.count) + centre;
        double previous = threshold;
        threshold = (fore - back) / (gi_log2(fore / back) * M_LN2);
        if (fabs(threshold - previous) <= tolerance)
            break;
    }
    return threshold;
}

double gi_choose_threshold(enum gi_threshold_method method, const struct gi_histogram *histogram,
                           double *space)
{
    if (method == GI_LI)
        return histogram->low + li(histogram) * histogram->bin_width;
    int bin = method == GI_OTSU  ? otsu(histogram)
              : method == GI_YEN ? yen(histogram, space)
                                 : triangle(histogram);
    return histogram->low + (bin + (histogram->is_whole ? 0 : 0.5)) * histogram->bin_width;
}

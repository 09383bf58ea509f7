/* The taps and weights of each output position of a resize, by Pillow's rules. */
#ifndef GI_KERNELS_RESAMPLE_RESIZE_AXIS_H
#define GI_KERNELS_RESAMPLE_RESIZE_AXIS_H

#include "kernels/resample/filter.h"

struct gi_resize_axis {
    int filter;     /* nearest, if the length stays the same */
    int length;     /* of the input */
    int most_taps;  /* of any position */
    double step;    /* input pixels for one of the output */
    double stretch; /* of the filter: the step, but at least 1 */
};

struct gi_taps {
    int first, count;
};

/* The taps and weights of the output positions from `first` on. Indices count from there. */
struct gi_resize_weights {
    struct gi_resize_axis axis;
    int first, count;
    struct gi_taps *taps;
    double *weights;
    size_t index_stride, tap_stride;
};

GI_SHARED double gi_power_of_two_above(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = ((bits >> 52) + 1) << 52;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Half a step, and then `count` steps added one by one, each sum rounded. Between two powers of
 * two, every addition after the first gains the same amount, so those are taken in one leap. */
GI_SHARED double gi_walked_centre(double step, int count)
{
    double at = step / 2;
    while (count > 0) {
        double limit = gi_power_of_two_above(at);
        at += step;
        count--;
        double gain = (at + step) - at;
        int leap = (int)GI_MIN((limit - at) / gain - 1, (double)count);
        if (leap > 0) {
            at += leap * gain;
            count -= leap;
        }
    }
    return at;
}

/* The pixel under the position's centre. Pillow walks from centre to centre, so its roundings
 * decide where one lies on the edge between two pixels. */
GI_SHARED int gi_nearest_pixel(const struct gi_resize_axis *axis, int position)
{
    double centre = (position + 0.5) * axis->step, drift = (position + 2) * centre * 0x1p-52;
    double fine_step = axis->step * 1024;
    bool walk_is_exact = fine_step == (double)(int64_t)fine_step;
    if (!walk_is_exact && (int)(centre - drift) != (int)(centre + drift))
        centre = gi_walked_centre(axis->step, position);
    return GI_MIN((int)centre, axis->length - 1);
}

GI_SHARED struct gi_taps gi_resize_taps(const struct gi_resize_axis *axis, int position)
{
    struct gi_taps taps = { 0, 1 };
    if (axis->filter == GI_FILTER_NEAREST) {
        taps.first = gi_nearest_pixel(axis, position);
        return taps;
    }
    double centre = (position + 0.5) * axis->step;
    double reach = gi_filter_reach(axis->filter) * axis->stretch;
    taps.first = GI_MAX((int)(centre - reach + 0.5), 0);
    taps.count = GI_MIN((int)(centre + reach + 0.5), axis->length) - taps.first;
    return taps;
}

GI_SHARED double *gi_resize_weight(const struct gi_resize_weights *filter, int index, int tap)
{
    return filter->weights + (size_t)index * filter->index_stride +
           (size_t)tap * filter->tap_stride;
}

/* Fills in one position. Its weights add up to 1. */
GI_SHARED void gi_resize_weigh(const struct gi_resize_weights *filter, int index)
{
    const struct gi_resize_axis *axis = &filter->axis;
    struct gi_taps taps = gi_resize_taps(axis, filter->first + index);
    filter->taps[index] = taps;
    if (axis->filter == GI_FILTER_NEAREST) {
        *gi_resize_weight(filter, index, 0) = 1;
        return;
    }
    double centre = (filter->first + index + 0.5) * axis->step, squeeze = 1 / axis->stretch;
    double total = 0;
    for (int tap = 0; tap < taps.count; tap++) {
        double weight = gi_filter_weight(axis->filter, (taps.first + tap - centre + 0.5) * squeeze);
        *gi_resize_weight(filter, index, tap) = weight;
        total += weight;
    }
    for (int tap = 0; tap < taps.count; tap++)
        *gi_resize_weight(filter, index, tap) /= total;
}

#endif

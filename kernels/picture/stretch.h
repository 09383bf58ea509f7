/* The curves of save's `stretch`, on scalars or on vectors as lanes.h has them. */
#ifndef GI_KERNELS_PICTURE_STRETCH_H
#define GI_KERNELS_PICTURE_STRETCH_H

#include "kernels/picture/colormaps.h"
#include "kernels/pointwise/elementary.h"

/* The value's place in the range, from 0 to 1. Outside the range it stays linear. */
GI_LANEWISE gi_f64 gi_stretched(enum gi_stretch stretch, double low, double high, gi_f64 value)
{
    const double over_log2_1001 = 0x1.9af2633893af9p-4, over_asinh_10 = 0x1.55891fd479677p-2;
    gi_f64 place = (value - low) / (high - low);
    if (!(high > low)) /* a flat frame */
        return gi_f64_pick(value > high, gi_f64_of(1),
                           gi_f64_pick(value == value, gi_f64_of(0), value));
    if (stretch == GI_STRETCH_LINEAR)
        return place;
    gi_f64 curved = stretch == GI_STRETCH_SQRT  ? gi_f64_sqrt(place)
                    : stretch == GI_STRETCH_LOG ? gi_log2(1 + 1000 * place) * over_log2_1001
                                                : gi_asinh(10 * place) * over_asinh_10;
    return gi_f64_pick((place > 0) & (place < 1), curved, place);
}

#endif

/* Turns pixels into int32 keys of which the least wins, so that one integer minimum serves both
 * operations in every NaN mode. Keys travel through the window code as the bits of floats.
 *
 * Signed keys put NaNs beyond both infinities. An offset that wraps round gathers them at one end:
 * first to propagate them, or last to leave them out. Every step can be undone. */
#ifndef GI_KERNELS_EXTREMES_KEYS_H
#define GI_KERNELS_EXTREMES_KEYS_H

#include "kernels/ranks.h"
#include "kernels/window/window.h"

/* key = signed key * sign + offset, modulo 2^32. */
struct gi_keying {
    uint32_t sign, offset;
};

static inline struct gi_keying gi_keying_for(const struct gi_window *window, bool is_maximum)
{
    const uint32_t nans_of_one_sign = (1u << 23) - 1;
    uint32_t offset = window->nan == GI_NAN_PROPAGATE ? nans_of_one_sign : -nans_of_one_sign;
    /* -key - 1 reverses the order within the same range. */
    struct gi_keying rising = { 1, offset }, falling = { UINT32_MAX, offset - 1 };
    return is_maximum ? falling : rising;
}

GI_SHARED float gi_key_of(struct gi_keying keying, float pixel)
{
    return gi_float_from_bits((uint32_t)gi_signed_key(pixel) * keying.sign + keying.offset);
}

GI_SHARED float gi_pixel_of(struct gi_keying keying, float key)
{
    return gi_from_signed_key((int32_t)((gi_float_bits(key) - keying.offset) * keying.sign));
}

/* The value outside the frame. For `shrink` it has the largest key, so it never wins. */
static inline float gi_extremes_outside(const struct gi_window *window, struct gi_keying keying)
{
    if (window->border != GI_BORDER_SHRINK)
        return (float)window->fill;
    return gi_pixel_of(keying, gi_float_from_bits(GI_LAST_KEY));
}

#endif

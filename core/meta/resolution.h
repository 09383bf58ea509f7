/* Pixels for each unit of length, kept as the fractions that a TIFF stores. */
#ifndef GI_CORE_META_RESOLUTION_H
#define GI_CORE_META_RESOLUTION_H

#include "core/meta/hyperstack.h"

struct gi_ratio {
    uint32_t numerator, denominator;
};

/* The values of TIFF's ResolutionUnit tag. */
enum gi_resolution_unit { GI_NO_RESOLUTION, GI_PER_ANY_UNIT, GI_PER_INCH, GI_PER_CENTIMETRE };

/* All zero if there is none. */
struct gi_resolution {
    struct gi_ratio x, y;
    enum gi_resolution_unit unit;
};

static inline double gi_ratio_value(struct gi_ratio ratio)
{
    return (double)ratio.numerator / ratio.denominator;
}

/* The nearest fraction, or 0/1 where 32 bits do not come close. */
struct gi_ratio gi_ratio_near(double value);

/* None if the numbers mean nothing, or say only that pixels are square. */
struct gi_resolution gi_resolution_of(struct gi_ratio x, struct gi_ratio y, unsigned unit);

/* The resolution after a geometric step. `map` takes new pixel coordinates to old ones. */
struct gi_resolution gi_resolution_move(struct gi_resolution resolution, struct gi_affine map);

/* A pixel's width and height: from the hyperstack, which may be NULL, or else from the resolution.
 */
void gi_pixel_size(const struct gi_hyperstack *hyperstack, const struct gi_resolution *resolution,
                   struct gi_quantity size[2]);

/* "0.65 x 0.65 um", or "unknown". The caller frees it. */
char *gi_pixel_size_label(const struct gi_quantity size[2]);

#endif

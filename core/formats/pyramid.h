/* The next level of a pyramid, from an output's stored rows. */
#ifndef GI_CORE_FORMATS_PYRAMID_H
#define GI_CORE_FORMATS_PYRAMID_H

#include "core/formats/format.h"

static inline struct gi_shape gi_halve_shape(struct gi_shape shape)
{
    return (struct gi_shape){ (shape.width + 1) / 2, (shape.height + 1) / 2, shape.channels };
}

/* Each sample of `half` is the mean of 2x2, or of fewer at an odd edge, without NaN and nodata.
 * Integers round to even. A mean that would be nodata gives way to the last of its samples.
 * `shape` is that of `rows`, and `half` may be `rows`. */
void gi_halve_rows(const struct gi_layout *layout, struct gi_shape shape, const void *rows,
                   void *half);

#endif

/* The strips in which pages are written. */
#ifndef GI_CORE_FORMATS_STRIPS_H
#define GI_CORE_FORMATS_STRIPS_H

#include "core/formats/format.h"

/* A power of two; the page's last strip may have fewer. A strip and its compressed bytes fit in a
 * core's cache together. Deflate looks back only 32 KiB, and packs strips of that size faster. */
static inline int gi_strip_rows(const struct gi_layout *layout, int page)
{
    struct gi_shape shape = layout->shapes[page];
    size_t most = layout->compression == GI_DEFLATE ? 32 << 10 : 256 << 10;
    int rows = 1;
    while (rows < shape.height && 2 * (size_t)rows * gi_row_bytes(shape, layout->type) <= most)
        rows *= 2;
    return rows;
}

static inline int gi_strip_count(const struct gi_layout *layout, int page)
{
    return GI_DIV_UP(layout->shapes[page].height, gi_strip_rows(layout, page));
}

#endif

/* The strips in which pages are written, and their compression. */
#ifndef GI_CORE_FORMATS_TIFF_STRIPS_H
#define GI_CORE_FORMATS_TIFF_STRIPS_H

#include "core/formats/writer.h"

/* A power of two. The page's last strip may have fewer. */
int gi_strip_rows(const struct gi_layout *layout, int page);

static inline int gi_strip_count(const struct gi_layout *layout, int page)
{
    return GI_DIV_UP(layout->shapes[page].height, gi_strip_rows(layout, page));
}

/* The most that a strip of `bytes` can take up in the file. */
uint64_t gi_strip_bound(enum gi_compression compression, uint64_t bytes);

/* The value of TIFF's Predictor tag that gi_strip_encode applies. */
uint16_t gi_strip_predictor(enum gi_sample_type type);

struct gi_strip {
    void *data;
    size_t bytes;
};

/* Replaces whole rows with their compressed bytes, which last until this thread's next call. */
bool gi_strip_encode(const struct gi_layout *layout, int page, struct gi_strip *strip,
                     struct gi_error *err);

#endif

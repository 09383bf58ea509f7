/* How a page's stored samples become values: which of its holes and scales are applied. */
#ifndef GI_CORE_FORMATS_READING_H
#define GI_CORE_FORMATS_READING_H

#include "core/formats/reader.h"

struct gi_reading {
    enum gi_sample_type type;      /* of what gi_read_with_holes gives */
    struct gi_nodata nodata;       /* in that type; the caller turns it into NaN */
    const struct gi_scale *scales; /* for the caller to apply, or NULL */
    const double *hole_colour;
    bool uses_mask;
};

/* What a user may choose. All zero reads a page as its file says. */
struct gi_reading_choices {
    bool scaled, masked;
    bool overrides_nodata;
    double nodata; /* NaN for none */
};

struct gi_reading gi_page_reading(const struct gi_page *page, struct gi_reading_choices choices);

/* Whether the stored samples are the values themselves. */
static inline bool gi_reading_is_plain(const struct gi_reading *reading)
{
    return !reading->nodata.matches && !reading->scales && !reading->hole_colour &&
           !reading->uses_mask;
}

static inline size_t gi_reading_row_bytes(const struct gi_reading *reading,
                                          const struct gi_page *page, int columns)
{
    return gi_row_bytes((struct gi_shape){ columns, 1, page->shape.channels }, reading->type);
}

/* As gi_reader_read_part. Holes that no single value marks come as NaN, in a float type. */
bool gi_read_with_holes(struct gi_reader *reader, int page, const struct gi_reading *reading,
                        struct gi_rows rows, struct gi_span columns, void *samples,
                        struct gi_error *err);

/* The most memory that it and the reader hold. */
size_t gi_reading_memory(const struct gi_reading *reading, const struct gi_page *page);

#endif

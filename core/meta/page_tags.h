/* The tags that give one page its place and scale. Pages that agree share one copy. */
#ifndef GI_CORE_META_PAGE_TAGS_H
#define GI_CORE_META_PAGE_TAGS_H

#include "core/meta/resolution.h"

enum gi_tag_name {
    GI_TAG_PIXEL_SCALE,
    GI_TAG_TIEPOINTS,
    GI_TAG_MATRIX,
    GI_TAG_GEO_KEYS,
    GI_TAG_GEO_NUMBERS,
    GI_TAG_GEO_TEXT,
    GI_TAG_CAMERA_MODEL, /* rational polynomial coefficients */
    GI_TAG_GDAL_ITEMS,
    GI_TAGS,
};

struct gi_tag_traits {
    uint16_t number;
    uint8_t item_bytes; /* 8 for doubles, 2 for uint16, 1 for text, whose count includes its NUL */
};

extern const struct gi_tag_traits gi_tag_traits[GI_TAGS];

struct gi_tag {
    void *items; /* NULL if it is absent */
    uint32_t count;
};

/* How samples become colours, where that is not as grey from black to white, or as RGB. */
enum gi_colours { GI_PLAIN_COLOURS, GI_MIN_IS_WHITE, GI_CMYK, GI_CIELAB, GI_YCBCR };

/* Start it zeroed. */
struct gi_page_tags {
    struct gi_resolution resolution;
    enum gi_colours colours;
    int orientation; /* 2 to 8 as in TIFF and Exif, or 0 if rows are shown as they are stored */
    struct gi_tag all[GI_TAGS];
};

/* Copies the items. A count of 0 removes the tag. */
void gi_page_tags_set(struct gi_page_tags *tags, enum gi_tag_name name, const void *items,
                      size_t count);
/* NULL gives empty tags. */
struct gi_page_tags gi_page_tags_copy(const struct gi_page_tags *tags);
void gi_page_tags_free(struct gi_page_tags *tags);

/* Start it zeroed. */
struct gi_tag_pool {
    struct gi_page_tags **all;
    int count;
};

/* Takes ownership of the tags, and returns the pool's copy, or NULL if they are empty. */
const struct gi_page_tags *gi_tag_pool_add(struct gi_tag_pool *pool, struct gi_page_tags *tags);
void gi_tag_pool_free(struct gi_tag_pool *pool);

#endif

/* The named values in GDAL's own metadata tag. */
#ifndef GI_CORE_META_GDAL_ITEMS_H
#define GI_CORE_META_GDAL_ITEMS_H

#include "core/meta/page_tags.h"

struct gi_gdal_item {
    char *name, *role, *value; /* the role may be empty */
    int channel;               /* -1 if it is about the whole image */
};

struct gi_gdal_items {
    struct gi_gdal_item *all;
    size_t count;
};

/* Leaves out what is true only of the one file: statistics, and how it is stored. `tags` may be
 * NULL. */
struct gi_gdal_items gi_gdal_items_read(const struct gi_page_tags *tags);
void gi_gdal_items_free(struct gi_gdal_items *items);

/* Whether any of them turns samples into measurements: a scale, an offset or a unit. */
bool gi_gdal_items_have_units(const struct gi_gdal_items *items);

/* Replaces the tag. A `channel` other than -1 is the only one that the image still has. */
void gi_gdal_items_write(const struct gi_gdal_items *items, int channel, struct gi_page_tags *tags);

#endif

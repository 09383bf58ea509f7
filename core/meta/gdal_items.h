/* The named values in GDAL's own metadata tag. */
#ifndef GI_CORE_META_GDAL_ITEMS_H
#define GI_CORE_META_GDAL_ITEMS_H

#include "core/meta/page_tags.h"
#include "kernels/samples/scale.h"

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

/* The image's item of that name in any letter case, else the first channel's, else NULL. The caller
 * frees it. */
char *gi_gdal_item(const struct gi_page_tags *tags, const char *name);

/* Whether any of them turns samples into measurements: a scale, an offset or a unit. */
bool gi_gdal_items_have_units(const struct gi_gdal_items *items);

struct gi_scale gi_gdal_items_scale(const struct gi_gdal_items *items, int channel);

/* NODATA_VALUES has a value for each channel, and marks the pixels that match in all of them. */
#define GI_GDAL_HOLE_COLOUR "NODATA_VALUES"
bool gi_gdal_items_hole_colour(const struct gi_gdal_items *items, int channels, double *colour);

/* Removes the items with this role, or else with this name. */
void gi_gdal_items_remove(struct gi_gdal_items *items, const char *role_or_name);

/* Replaces the tag. A `channel` other than -1 is the only one that the image still has. */
void gi_gdal_items_write(const struct gi_gdal_items *items, int channel, struct gi_page_tags *tags);

#endif

#include "core/formats/inheritance.h"

#include "core/base/memory.h"
#include "core/meta/axes_grid.h"
#include "core/meta/gdal_items.h"
#include "core/meta/georeference.h"

struct gi_page_tags gi_inherit_tags(struct gi_inheritance *inheritance,
                                    const struct gi_page_source *source)
{
    struct gi_page_tags tags = gi_page_tags_copy(source->page->tags);
    struct gi_gdal_items items = gi_gdal_items_read(&tags);
    int loaded_channels = source->picked_channel < 0 ? source->page->shape.channels : 1;
    if (!inheritance->keeps_units || source->shape.channels != loaded_channels) {
        gi_drop(inheritance, GI_DROPPED_UNITS, gi_gdal_items_have_units(&items));
        gi_gdal_items_free(&items);
    }
    gi_gdal_items_write(&items, source->picked_channel, &tags);
    gi_gdal_items_free(&items);
    tags.resolution = gi_resolution_move(tags.resolution, source->map);
    gi_drop(inheritance, GI_DROPPED_CAMERA_MODEL, !gi_geo_move(&tags, source->map));
    return tags;
}

/* The source's scales, as they hold for this frame. */
static struct gi_hyperstack hyperstack_of(struct gi_inheritance *inheritance,
                                          const struct gi_page_source *source)
{
    if (!source->page->hyperstack)
        return (struct gi_hyperstack){ .order = "CZT" };
    struct gi_hyperstack hyperstack = *source->page->hyperstack;
    gi_drop(inheritance, GI_DROPPED_ORIGIN, !gi_hyperstack_move(&hyperstack, source->map));
    if (hyperstack.lengths.z > 1 && source->axes.z < 0) {
        hyperstack.z_spacing = (struct gi_quantity){ 0 };
        hyperstack.z_origin = 0;
    }
    if (hyperstack.lengths.t > 1 && source->axes.t < 0)
        hyperstack.interval = (struct gi_quantity){ 0 };
    if (!inheritance->keeps_units) {
        gi_drop(inheritance, GI_DROPPED_UNITS, *hyperstack.value_scale);
        *hyperstack.value_scale = '\0';
    }
    return hyperstack;
}

/* False if the two differ, so that the quantity is dropped. */
static bool keep_common_quantity(struct gi_inheritance *inheritance, struct gi_quantity *common,
                                 const struct gi_quantity *other)
{
    if (gi_quantities_agree(common, other))
        return true;
    gi_drop(inheritance, GI_DROPPED_SCALES, true);
    *common = (struct gi_quantity){ 0 };
    return false;
}

static void keep_common(struct gi_inheritance *inheritance, struct gi_hyperstack *common,
                        struct gi_hyperstack other)
{
    if (!keep_common_quantity(inheritance, &common->pixel_width, &other.pixel_width) ||
        !keep_common_quantity(inheritance, &common->pixel_height, &other.pixel_height))
        common->pixel_width = common->pixel_height = (struct gi_quantity){ 0 };
    keep_common_quantity(inheritance, &common->z_spacing, &other.z_spacing);
    keep_common_quantity(inheritance, &common->interval, &other.interval);
    if (common->origin.x != other.origin.x || common->origin.y != other.origin.y ||
        common->z_origin != other.z_origin) {
        gi_drop(inheritance, GI_DROPPED_ORIGIN, true);
        common->origin.x = common->origin.y = common->z_origin = 0;
    }
    if (strcmp(common->value_scale, other.value_scale) != 0) {
        gi_drop(inheritance, GI_DROPPED_UNITS, true);
        *common->value_scale = '\0';
    }
}

static void scale_step(struct gi_inheritance *inheritance, struct gi_quantity *step, int factor)
{
    gi_drop(inheritance, GI_DROPPED_STEPS, step->value != 0 && factor == 0);
    *step = gi_quantity_of(step->value * factor, step->unit);
}

static void take_grid(struct gi_inheritance *inheritance, struct gi_hyperstack *hyperstack,
                      const struct gi_axes_grid *grid)
{
    hyperstack->lengths = grid->lengths;
    scale_step(inheritance, &hyperstack->z_spacing, abs(grid->steps.z));
    scale_step(inheritance, &hyperstack->interval, GI_MAX(grid->steps.t, 0));
    gi_drop(inheritance, GI_DROPPED_ORIGIN, hyperstack->z_origin != 0 && grid->steps.z <= 0);
    if (hyperstack->z_origin != 0)
        hyperstack->z_origin =
            grid->steps.z > 0 ? (hyperstack->z_origin - GI_MAX(grid->first.z, 0)) / grid->steps.z
                              : 0;
}

void gi_drop_axes(struct gi_inheritance *inheritance, struct gi_hyperstack *hyperstack,
                  struct gi_axes lengths)
{
    hyperstack->lengths = (struct gi_axes){ 1, 1, 1 };
    if (lengths.channel == 1 && lengths.z == 1 && lengths.t == 1)
        return;
    gi_drop(inheritance, GI_DROPPED_AXES, true);
    hyperstack->z_spacing = hyperstack->interval = (struct gi_quantity){ 0 };
    hyperstack->z_origin = 0;
}

struct gi_hyperstack gi_inherit_hyperstack(struct gi_inheritance *inheritance,
                                           const struct gi_page_source *sources, int count,
                                           const char *order, int **pages)
{
    struct gi_hyperstack hyperstack = hyperstack_of(inheritance, sources);
    struct gi_axes *positions = GI_NEW(struct gi_axes, (size_t)count);
    for (int i = 0; i < count; i++) {
        positions[i] = sources[i].axes;
        if (i > 0)
            keep_common(inheritance, &hyperstack, hyperstack_of(inheritance, &sources[i]));
    }
    struct gi_axes_grid grid;
    *pages = gi_fit_grid(positions, count, &grid) ? GI_NEW(int, (size_t)count) : NULL;
    if (*pages)
        take_grid(inheritance, &hyperstack, &grid);
    else
        gi_drop_axes(inheritance, &hyperstack, grid.lengths);
    if (order)
        memcpy(hyperstack.order, order, sizeof hyperstack.order);
    for (int i = 0; *pages && i < count; i++)
        (*pages)[gi_hyperstack_plane(&hyperstack, positions[i])] = sources[i].number;
    free(positions);
    return hyperstack;
}

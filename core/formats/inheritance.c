#include "core/formats/inheritance.h"

#include "core/base/memory.h"
#include "core/meta/axes_grid.h"
#include "core/meta/gdal_items.h"
#include "core/meta/georeference.h"

static bool colours_hold(const struct gi_inheritance *inheritance,
                         const struct gi_page_source *source)
{
    const struct gi_page *page = source->page;
    enum gi_colours colours = page->tags->colours;
    bool has_all_channels = source->shape.channels == page->shape.channels;
    if (colours == GI_MIN_IS_WHITE)
        return inheritance->keeps_order && (has_all_channels || source->shape.channels == 1);
    return inheritance->keeps_units && has_all_channels &&
           (colours == GI_CMYK || inheritance->layout->type == page->type);
}

void gi_inherit_display(struct gi_inheritance *inheritance, const struct gi_page_source *source,
                        struct gi_page_tags *tags)
{
    const struct gi_page_tags *from = source->page->tags;
    if (!from)
        return;
    bool holds = inheritance->layout->format->holds_display;
    /* One channel of a colour space is a plain grey image, and loses nothing. */
    bool is_one_channel = from->colours > GI_MIN_IS_WHITE && source->shape.channels == 1;
    tags->colours = holds && colours_hold(inheritance, source) ? from->colours : GI_PLAIN_COLOURS;
    tags->orientation = holds && gi_affine_is_upright(source->map) ? from->orientation : 0;
    gi_drop(inheritance, GI_DROPPED_COLOURS, tags->colours != from->colours && !is_one_channel);
    gi_drop(inheritance, GI_DROPPED_ORIENTATION, tags->orientation != from->orientation);
}

/* Holes are written as 0 where no nodata value marks them. */
static bool hole_colour_holds(const struct gi_layout *layout, const struct gi_page_source *source)
{
    const struct gi_page *page = source->page;
    bool holds = page->hole_colour && source->picked_channel < 0 && !layout->has_nodata &&
                 !gi_sample_traits[layout->type].is_float;
    for (int i = 0; holds && i < page->shape.channels; i++)
        holds = page->hole_colour[i] == 0;
    return holds;
}

/* `from` may be NULL. */
static void take_georeferencing(struct gi_page_tags *tags, const struct gi_page_tags *from)
{
    for (enum gi_tag_name name = GI_TAG_PIXEL_SCALE; name <= GI_TAG_CAMERA_MODEL; name++) {
        struct gi_tag tag = from ? from->all[name] : (struct gi_tag){ 0 };
        gi_page_tags_set(tags, name, tag.items, tag.count);
    }
}

struct gi_page_tags gi_inherit_tags(struct gi_inheritance *inheritance,
                                    const struct gi_page_source *source)
{
    struct gi_page_tags tags = gi_page_tags_copy(source->page->tags);
    struct gi_gdal_items items = gi_gdal_items_read(&tags);
    int loaded_channels = source->picked_channel < 0 ? source->page->shape.channels : 1;
    if (!inheritance->keeps_units || source->shape.channels != loaded_channels) {
        gi_drop_units(inheritance, source, gi_gdal_items_have_units(&items));
        gi_gdal_items_free(&items);
    }
    if (source->is_scaled) {
        gi_gdal_items_remove(&items, "scale");
        gi_gdal_items_remove(&items, "offset");
    }
    if (!hole_colour_holds(inheritance->layout, source))
        gi_gdal_items_remove(&items, GI_GDAL_HOLE_COLOUR);
    gi_inherit_display(inheritance, source, &tags);
    gi_gdal_items_write(&items, source->picked_channel, &tags);
    gi_gdal_items_free(&items);
    tags.resolution = gi_resolution_move(tags.resolution, source->map);
    if (source->place.is_registered)
        take_georeferencing(&tags, source->place.page->tags);
    gi_drop(inheritance, GI_DROPPED_CAMERA_MODEL, !gi_geo_move(&tags, source->place.grid_map));
    return tags;
}

static void take_origin(struct gi_inheritance *inheritance, struct gi_hyperstack *hyperstack,
                        struct gi_place place)
{
    struct gi_hyperstack reference =
        place.page->hyperstack ? *place.page->hyperstack : (struct gi_hyperstack){ 0 };
    gi_hyperstack_move(&reference, place.grid_map);
    gi_drop(inheritance, GI_DROPPED_ORIGIN,
            (hyperstack->origin.x != 0 || hyperstack->origin.y != 0) && reference.origin.x == 0 &&
                reference.origin.y == 0);
    hyperstack->origin = reference.origin;
}

/* The source's scales, as they hold for this frame. */
static struct gi_hyperstack hyperstack_of(struct gi_inheritance *inheritance,
                                          const struct gi_page_source *source)
{
    if (!source->page->hyperstack)
        return (struct gi_hyperstack){ .order = "CZT" };
    struct gi_hyperstack hyperstack = *source->page->hyperstack;
    hyperstack.channel_names = NULL;
    if (hyperstack.dialect != GI_IMAGEJ) /* the others are only read */
        hyperstack.dialect = GI_OME;
    gi_drop(inheritance, GI_DROPPED_ORIGIN, !gi_hyperstack_move(&hyperstack, source->map));
    if (source->place.is_registered)
        take_origin(inheritance, &hyperstack, source->place);
    if (hyperstack.lengths.z > 1 && source->axes.z < 0) {
        hyperstack.z_spacing = (struct gi_quantity){ 0 };
        hyperstack.z_origin = 0;
    }
    if (hyperstack.lengths.t > 1 && source->axes.t < 0)
        hyperstack.interval = (struct gi_quantity){ 0 };
    if (!inheritance->keeps_units || source->is_scaled) {
        gi_drop_units(inheritance, source, *hyperstack.value_scale);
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

/* Whether the pages run from the axis' end to its start, as after frames = ::-1. The order of a
 * set's file names means nothing, so a step to a later file does not count. */
static bool runs_backwards(const struct gi_page_source *sources, struct gi_axes *positions,
                           int count, char axis)
{
    int highest = *gi_axis(positions, axis), lowest = highest;
    for (int i = 1; i < count; i++) {
        int place = *gi_axis(&positions[i], axis);
        if (place > highest || (place < lowest && sources[i].file > sources[i - 1].file))
            return false;
        lowest = GI_MIN(lowest, place);
    }
    return lowest < highest && *gi_axis(&positions[count - 1], axis) == lowest;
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
    struct gi_axes backwards;
    for (const char *axis = "CZT"; *axis; axis++)
        *gi_axis(&backwards, *axis) = runs_backwards(sources, positions, count, *axis);
    *pages = gi_fit_grid(positions, count, backwards, &grid) ? GI_NEW(int, (size_t)count) : NULL;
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

void gi_drop_calibration(struct gi_inheritance *inheritance, const struct gi_page_source *source)
{
    const struct gi_page *page = source->page;
    struct gi_gdal_items items = gi_gdal_items_read(page->tags);
    gi_drop_units(inheritance, source,
                  (page->hyperstack && *page->hyperstack->value_scale) ||
                      gi_gdal_items_have_units(&items));
    gi_gdal_items_free(&items);
}

void gi_inherit_pixel_size(const struct gi_page_source *source, struct gi_quantity size[2])
{
    const struct gi_page *page = source->page;
    struct gi_hyperstack hyperstack =
        page->hyperstack ? *page->hyperstack : (struct gi_hyperstack){ 0 };
    struct gi_resolution resolution = gi_resolution_move(gi_page_resolution(page), source->map);
    gi_hyperstack_move(&hyperstack, source->map);
    gi_pixel_size(&hyperstack, &resolution, size);
}

/* NULL unless the frame is still one channel of its source, with a name. The caller frees it. */
static char *channel_name_of(const struct gi_page_source *source)
{
    const struct gi_page *page = source->page;
    bool is_one_channel = page->hyperstack && source->shape.channels == page->shape.channels &&
                          (page->axes.channel < 0 || source->axes.channel == page->axes.channel);
    return is_one_channel
               ? gi_hyperstack_channel_name(page->hyperstack, GI_MAX(page->axes.channel, 0))
               : NULL;
}

char *gi_inherit_channel_names(const struct gi_inheritance *inheritance,
                               const struct gi_hyperstack *hyperstack, const int *pages)
{
    char **names = GI_NEW(char *, (size_t)hyperstack->lengths.channel);
    for (int plane = 0; plane < gi_hyperstack_plane_count(hyperstack); plane++) {
        char **common = &names[GI_MAX(gi_hyperstack_place(hyperstack, plane).channel, 0)];
        char *name = channel_name_of(&inheritance->sources[pages[plane]]);
        if (!*common)
            *common = gi_copy(name ? name : "");
        else if (!name || strcmp(name, *common) != 0)
            **common = '\0';
        free(name);
    }
    struct gi_text lines = { 0 };
    for (int channel = 0; channel < hyperstack->lengths.channel; channel++) {
        gi_text_printf(&lines, "%s\n", names[channel]);
        free(names[channel]);
    }
    free(names);
    return gi_text_take(&lines);
}

#include "cli/info_metadata.h"

#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "core/meta/gdal_items.h"
#include "core/meta/georeference.h"

static const char *const dialect_names[] = {
    [GI_IMAGEJ] = "ImageJ",
    [GI_OME] = "OME",
    [GI_TIFFFILE] = "tifffile",
    [GI_SCANIMAGE] = "ScanImage",
    [GI_MICRO_MANAGER] = "Micro-Manager",
    [GI_LSM] = "LSM",
    [GI_STK] = "STK",
};
static const char *const resolution_units[] = {
    [GI_PER_ANY_UNIT] = "unit", [GI_PER_INCH] = "inch", [GI_PER_CENTIMETRE] = "cm"
};

static const char *dialect_name(const struct gi_image_file *file)
{
    return file->format->has_dialects ? dialect_names[file->pages->hyperstack->dialect]
                                      : file->format->name;
}

/* Frees the value. */
static void print_row(const char *name, char *value)
{
    char *printable = cli_printable(value);
    printf("  %-12s %s\n", name, printable);
    free(printable);
    free(value);
}

static void print_quantity(const char *name, const struct gi_quantity *quantity)
{
    if (quantity->value != 0)
        print_row(name, gi_sprintf("%.10g%s%s", quantity->value, *quantity->unit ? " " : "",
                                   quantity->unit));
}

static void print_hyperstack(const struct gi_image_file *file,
                             const struct gi_hyperstack *hyperstack)
{
    print_quantity("z spacing", &hyperstack->z_spacing);
    print_quantity("interval", &hyperstack->interval);
    struct gi_text text = { 0 };
    gi_text_printf(&text, "%s, c=%d z=%d t=%d, order XY%s", dialect_name(file),
                   hyperstack->lengths.channel, hyperstack->lengths.z, hyperstack->lengths.t,
                   hyperstack->order);
    if (file->hyperstack_count > 1)
        gi_text_printf(&text, " (the first of %d images)", file->hyperstack_count);
    print_row("stack", gi_text_take(&text));
    for (int i = 0; hyperstack->channel_names && i < GI_MIN(hyperstack->lengths.channel, 99); i++) {
        char *name = gi_hyperstack_channel_name(hyperstack, i);
        if (name)
            print_row("channel", gi_sprintf("%d is %s", i, name));
        free(name);
    }
}

static void print_georeference(const struct gi_page_tags *tags)
{
    char *citation = gi_geo_citation(tags);
    int epsg = gi_geo_epsg(tags);
    if (epsg)
        print_row("projection",
                  gi_sprintf("EPSG:%d%s%s", epsg, citation ? ", " : "", citation ? citation : ""));
    else
        print_row("projection", gi_copy(citation ? citation : "unnamed"));
    free(citation);
    struct gi_affine map;
    if (gi_geo_transform(tags, &map)) {
        print_row("map origin", gi_sprintf("%.15g, %.15g", map.x0, map.y0));
        print_row("map pixel", gi_sprintf("%.15g, %.15g", map.xx, map.yy));
        if (map.xy != 0 || map.yx != 0)
            print_row("map rotation", gi_sprintf("%.15g, %.15g", map.xy, map.yx));
    } else if (gi_geo_control_points(tags) > 0) {
        print_row("tiepoints", gi_sprintf("%d", gi_geo_control_points(tags)));
    }
}

static void print_items(const struct gi_page_tags *tags)
{
    struct gi_gdal_items items = gi_gdal_items_read(tags);
    for (size_t i = 0; i < items.count; i++) {
        const struct gi_gdal_item *item = &items.all[i];
        print_row("GDAL item", item->channel < 0 ? gi_sprintf("%s = %s", item->name, item->value)
                                                 : gi_sprintf("%s of channel %d = %s", item->name,
                                                              item->channel, item->value));
    }
    gi_gdal_items_free(&items);
}

static void print_scales(const struct gi_page *page)
{
    struct gi_text factors = { 0 }, offsets = { 0 };
    for (int i = 0; i < page->shape.channels; i++) {
        gi_text_printf(&factors, "%s%.10g", i ? ", " : "", page->scales[i].factor);
        gi_text_printf(&offsets, "%s%.10g", i ? ", " : "", page->scales[i].offset);
    }
    gi_text_printf(&factors, "%s", page->scales->power == 2 ? ", of the sample's square" : "");
    gi_text_printf(&offsets, "%s",
                   page->scaling == GI_SCALE_ALWAYS ? ""
                                                    : " (applied only by load's scaled = true)");
    print_row("scale", gi_text_take(&factors));
    print_row("offset", gi_text_take(&offsets));
}

static bool has_mask(const struct gi_page *page)
{
    return page->mask || page->colour_is_mask;
}

void cli_print_metadata(const struct gi_image_file *file)
{
    const struct gi_page *page = file->pages;
    struct gi_resolution resolution = gi_page_resolution(page);
    struct gi_quantity size[2];
    gi_pixel_size(page->hyperstack, &resolution, size);
    if (resolution.unit != GI_NO_RESOLUTION)
        print_row("resolution",
                  gi_sprintf("%.10g x %.10g per %s", gi_ratio_value(resolution.x),
                             gi_ratio_value(resolution.y), resolution_units[resolution.unit]));
    if (*size->unit)
        print_row("pixel size", gi_pixel_size_label(size));
    if (page->hyperstack)
        print_hyperstack(file, page->hyperstack);
    if (gi_is_georeferenced(page->tags))
        print_georeference(page->tags);
    if (page->scales)
        print_scales(page);
    if (has_mask(page))
        print_row("mask", gi_copy("yes (applied only by load's mask = apply)"));
    if (file->caution)
        print_row("note", gi_copy(file->caution));
    print_items(page->tags);
}

/* Opens an object, or else adds null. */
static bool open_if(struct gi_json *json, const char *key, bool is_known)
{
    if (is_known)
        gi_json_object(json, key);
    else
        gi_json_string(json, key, NULL);
    return is_known;
}

static void add_quantity(struct gi_json *json, const char *key, const struct gi_quantity *quantity)
{
    if (!open_if(json, key, quantity && quantity->value != 0))
        return;
    gi_json_number(json, "value", quantity->value);
    gi_json_string(json, "unit", *quantity->unit ? quantity->unit : NULL);
    gi_json_close(json);
}

static void add_resolution(struct gi_json *json, struct gi_resolution resolution)
{
    if (!open_if(json, "resolution", resolution.unit != GI_NO_RESOLUTION))
        return;
    gi_json_number(json, "x", gi_ratio_value(resolution.x));
    gi_json_number(json, "y", gi_ratio_value(resolution.y));
    gi_json_string(json, "unit",
                   resolution.unit == GI_PER_ANY_UNIT ? NULL : resolution_units[resolution.unit]);
    gi_json_close(json);
}

static void add_hyperstack(struct gi_json *json, const struct gi_image_file *file)
{
    const struct gi_hyperstack *hyperstack = file->pages->hyperstack;
    add_quantity(json, "z_spacing", hyperstack ? &hyperstack->z_spacing : NULL);
    add_quantity(json, "interval", hyperstack ? &hyperstack->interval : NULL);
    if (!open_if(json, "stack", hyperstack != NULL))
        return;
    gi_json_string(json, "format", dialect_name(file));
    gi_json_int(json, "channels", hyperstack->lengths.channel);
    gi_json_int(json, "z", hyperstack->lengths.z);
    gi_json_int(json, "t", hyperstack->lengths.t);
    gi_json_string(json, "order", hyperstack->order);
    gi_json_int(json, "images", file->hyperstack_count);
    gi_json_close(json);
}

static void add_georeference(struct gi_json *json, const struct gi_page_tags *tags)
{
    if (!open_if(json, "georeference", gi_is_georeferenced(tags)))
        return;
    char *citation = gi_geo_citation(tags);
    gi_json_string(json, "projection", citation);
    free(citation);
    if (gi_geo_epsg(tags))
        gi_json_int(json, "epsg", gi_geo_epsg(tags));
    else
        gi_json_string(json, "epsg", NULL);
    struct gi_affine map;
    if (gi_geo_transform(tags, &map)) {
        const double numbers[] = { map.x0, map.xx, map.xy, map.y0, map.yx, map.yy };
        gi_json_array(json, "transform");
        for (size_t i = 0; i < GI_COUNT(numbers); i++)
            gi_json_number(json, NULL, numbers[i]);
        gi_json_close(json);
    } else {
        gi_json_string(json, "transform", NULL);
    }
    gi_json_int(json, "control_points", gi_geo_control_points(tags));
    gi_json_close(json);
}

static void add_items(struct gi_json *json, const struct gi_page_tags *tags)
{
    struct gi_gdal_items items = gi_gdal_items_read(tags);
    gi_json_array(json, "gdal_items");
    for (size_t i = 0; i < items.count; i++) {
        gi_json_object(json, NULL);
        gi_json_string(json, "name", items.all[i].name);
        if (items.all[i].channel >= 0)
            gi_json_int(json, "channel", items.all[i].channel);
        gi_json_string(json, "value", items.all[i].value);
        gi_json_close(json);
    }
    gi_json_close(json);
    gi_gdal_items_free(&items);
}

static void add_scales(struct gi_json *json, const char *key, const struct gi_page *page,
                       bool offsets)
{
    if (!page->scales) {
        gi_json_string(json, key, NULL);
        return;
    }
    gi_json_array(json, key);
    for (int i = 0; i < page->shape.channels; i++)
        gi_json_number(json, NULL, offsets ? page->scales[i].offset : page->scales[i].factor);
    gi_json_close(json);
}

void cli_add_metadata(struct gi_json *json, const struct gi_image_file *file)
{
    const struct gi_page *page = file->pages;
    struct gi_resolution resolution = gi_page_resolution(page);
    struct gi_quantity size[2];
    gi_pixel_size(page->hyperstack, &resolution, size);
    add_resolution(json, resolution);
    add_quantity(json, "pixel_width", *size[0].unit ? &size[0] : NULL);
    add_quantity(json, "pixel_height", *size[1].unit ? &size[1] : NULL);
    add_hyperstack(json, file);
    add_georeference(json, page->tags);
    add_items(json, page->tags);
    add_scales(json, "scale", page, false);
    add_scales(json, "offset", page, true);
    gi_json_bool(json, "mask", has_mask(page));
}

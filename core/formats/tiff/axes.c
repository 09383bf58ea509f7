#include "core/formats/tiff/axes.h"

#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/formats/kept.h"
#include "core/formats/tiff/lsm.h"
#include "core/formats/tiff/micro_manager.h"
#include "core/formats/tiff/ome_set.h"
#include "core/fs/paths.h"
#include "core/meta/imagej.h"
#include "core/meta/scanimage.h"
#include "core/meta/shaped.h"

static void apply_imagej(struct gi_image_file *file, const char *text)
{
    struct gi_quantity size[2];
    struct gi_resolution resolution = gi_page_resolution(file->pages);
    gi_pixel_size(NULL, &resolution, size);
    struct gi_point pixel = size->value != 0 ? (struct gi_point){ size[0].value, size[1].value }
                                             : (struct gi_point){ 1, 1 };
    struct gi_hyperstack hyperstack;
    if (!gi_imagej_parse(text, file->page_count, pixel, &hyperstack))
        return;
    if (resolution.unit == GI_PER_CENTIMETRE)
        gi_imagej_take_centimetres(&hyperstack);
    struct gi_scale scale;
    bool is_linear = gi_imagej_scale(text, &scale);
    file->hyperstacks = GI_NEW(struct gi_hyperstack, 1);
    file->hyperstacks[file->hyperstack_count++] = hyperstack;
    for (int i = 0; i < file->page_count; i++) {
        gi_page_set_scale(file, &file->pages[i], scale, GI_SCALE_ON_REQUEST);
        if (!is_linear)
            file->pages[i].scaling = GI_SCALE_UNKNOWN;
        file->pages[i].hyperstack = file->hyperstacks;
        file->pages[i].axes = gi_hyperstack_place(&hyperstack, i);
    }
}

/* Each series has a description on its first page. If they do not add up to the file's pages, they
 * are left over from another file. */
static void map_shaped(struct gi_tiff *tiff, const struct gi_image_file *file,
                       struct gi_plane_map *map)
{
    while (map->plane_count < file->page_count) {
        const struct gi_page *page = &file->pages[map->plane_count];
        char *text = gi_tiff_entry_text(tiff, page->address, TIFFTAG_IMAGEDESCRIPTION);
        bool fits = gi_shaped_parse(text, page->shape, file->page_count - map->plane_count, map);
        free(text);
        if (!fits) {
            gi_plane_map_free(map);
            return;
        }
    }
}

/* The settings lie in a BigTIFF's header, in the software tag, or in the description. */
static void map_scanimage(struct gi_tiff *tiff, const struct gi_image_file *file,
                          const char *description, struct gi_plane_map *map)
{
    enum { MARK_AT = 16, MARK = 0x07030301, SETTINGS_BYTES_AT = 24, SETTINGS_AT = 32 };
    char *settings =
        gi_tiff_number_at(tiff, MARK_AT, 4) == MARK
            ? gi_tiff_text_at(tiff, SETTINGS_AT, gi_tiff_number_at(tiff, SETTINGS_BYTES_AT, 4))
            : gi_tiff_entry_text(tiff, file->pages->address, TIFFTAG_SOFTWARE);
    char *text = gi_sprintf("%s\n%s", settings, description);
    gi_scanimage_parse(text, file->page_count, map);
    free(text);
    free(settings);
}

/* MetaMorph notes each plane's distance from the next, and its time. A stack runs along z if the
 * distances are set, and else along t if the times differ. */
static void map_stk(struct gi_tiff *tiff, const struct gi_image_file *file,
                    struct gi_plane_map *map)
{
    enum { PLANE_BYTES = 24, DISTANCE = 0, DIVISOR = 4, DATE_AND_TIME = 8 };
    uint64_t at = gi_tiff_number_at(
        tiff, gi_tiff_find_entry(tiff, file->pages->address, GI_TIFFTAG_STK_PLANES), 4);
    bool has_distances = true, has_times = true, is_even = true;
    double spacing = 0;
    for (int page = 0; page < file->page_count; page++, at += PLANE_BYTES) {
        double distance = fabs((double)(int32_t)gi_tiff_number_at(tiff, at + DISTANCE, 4) /
                               fmax((double)gi_tiff_number_at(tiff, at + DIVISOR, 4), 1));
        has_distances &= distance != 0;
        is_even &= page == 0 || distance == spacing;
        has_times &= page == 0 || gi_tiff_number_at(tiff, at - PLANE_BYTES + DATE_AND_TIME, 8) !=
                                      gi_tiff_number_at(tiff, at + DATE_AND_TIME, 8);
        spacing = distance;
    }
    struct gi_hyperstack image = { .dialect = GI_STK,
                                   .z_spacing = gi_quantity_of(is_even ? spacing : 0, "\u00b5m") };
    struct gi_page_order order = { 0 };
    gi_page_order_add(&order, has_distances ? 'Z' : 'T', file->page_count);
    if (has_distances || has_times)
        gi_plane_map_add_pages(map, image, &order, 0, file->page_count);
}

static bool is_stk(struct gi_tiff *tiff, const struct gi_image_file *file)
{
    return file->page_count > 1 && !TIFFIsBigTIFF(tiff->tif) &&
           gi_tiff_entry_count(tiff, file->pages->address, GI_TIFFTAG_STK_PLANES) ==
               (uint64_t)file->page_count;
}

/* A copy of a set in another folder is another image. */
static void adopt(struct gi_image_file *file, const struct gi_plane_map *map)
{
    char *folder = gi_path_folder(file->path);
    file->hyperstacks = GI_NEW(struct gi_hyperstack, (size_t)map->image_count);
    for (int i = 0; i < map->image_count; i++) {
        struct gi_hyperstack *image = &file->hyperstacks[file->hyperstack_count++];
        *image = map->images[i];
        if (image->channel_names)
            image->channel_names = (char *)gi_image_file_keep(file, image->channel_names,
                                                              strlen(image->channel_names) + 1);
        if (image->set && !image->spans_folders)
            image->set = gi_hash_string(image->set, folder);
    }
    for (int page = 0; page < map->plane_count; page++) {
        if (map->planes[page].image < 0)
            continue;
        file->pages[page].hyperstack = &file->hyperstacks[map->planes[page].image];
        file->pages[page].axes = map->planes[page].axes;
    }
    free(folder);
}

void gi_tiff_find_axes(struct gi_tiff *tiff, enum gi_tiff_kind kind,
                       const struct gi_tiff_directories *directories, const char *description,
                       struct gi_image_file *file)
{
    struct gi_plane_map map = { 0 };
    if (gi_is_ome(description))
        gi_ome_set_map(file, description, directories->pages, directories->count, &map);
    else if (kind == GI_TIFF_LSM)
        gi_lsm_map(tiff, file, &map);
    else if (kind == GI_TIFF_SCANIMAGE)
        map_scanimage(tiff, file, description, &map);
    else if (file->page_count > 1 && *description == '{' && strstr(description, "\"axes\""))
        map_shaped(tiff, file, &map);
    else if (is_stk(tiff, file))
        map_stk(tiff, file, &map);

    /* Micro-Manager's index is right where its ImageJ description, for one, has the wrong order. */
    if (map.image_count == 0) {
        gi_plane_map_free(&map);
        gi_micro_manager_map(tiff, file, &map);
    }
    if (map.image_count > 0)
        adopt(file, &map);
    else
        apply_imagej(file, description);
    gi_plane_map_free(&map);
}

/* Any bytes as the descriptions of tifffile, ScanImage and Micro-Manager. Every page that they
 * place must lie inside its image. */
#include <stdlib.h>

#include "core/meta/micro_manager.h"
#include "core/meta/scanimage.h"
#include "core/meta/shaped.h"

enum { PAGES = 12 };

static void check_and_free(struct gi_plane_map *map)
{
    if (map->plane_count > PAGES)
        abort();
    for (const struct gi_plane_place *place = map->planes;
         place && place < map->planes + map->plane_count; place++) {
        if (place->image < 0)
            continue;
        if (place->image >= map->image_count)
            abort();
        const struct gi_hyperstack *image = &map->images[place->image];
        if (gi_hyperstack_plane_count(image) < 1 || strlen(image->order) != 3 ||
            place->axes.channel >= image->lengths.channel || place->axes.z >= image->lengths.z ||
            place->axes.t >= image->lengths.t)
            abort();
        free(gi_hyperstack_channel_name(image, place->axes.channel));
    }
    gi_plane_map_free(map);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = gi_copy_part((const char *)data, size);
    struct gi_plane_map map = { 0 };
    gi_shaped_parse(text, (struct gi_shape){ 7, 5, 1 }, PAGES, &map);
    check_and_free(&map);
    gi_scanimage_parse(text, PAGES, &map);
    check_and_free(&map);

    const uint64_t pixels_at[] = { 0, 1 };
    struct gi_mm_list list = { 0 };
    gi_mm_add_axes(&list, text, 0);
    gi_mm_add_index(&list, data, size, "a", pixels_at, 2);
    gi_mm_place(&list, text, 2, &map);
    check_and_free(&map);
    gi_mm_list_free(&list);
    free(text);
    return 0;
}

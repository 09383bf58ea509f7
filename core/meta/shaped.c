#include "core/meta/shaped.h"

#include <ctype.h>

#include "core/meta/json_scan.h"

bool gi_shaped_parse(const char *text, struct gi_shape shape, int most_pages,
                     struct gi_plane_map *map)
{
    int lengths[GI_MAX_PAGE_AXES], rank = 0;
    const char *at = gi_json_member(text, "shape").chars;
    while (at && rank < GI_MAX_PAGE_AXES && gi_json_to_int(gi_json_next(&at), &lengths[rank]))
        rank++;
    struct gi_json_span axes = gi_json_member(text, "axes");
    const char *letters = axes.length == (size_t)rank + 2 ? axes.chars + 1 : "QQQQQQQQQQQQQQQQ";

    /* The last axes lie within a page. */
    double samples = 1, page_samples = (double)shape.width * shape.height * shape.channels;
    while (rank > 0 && samples < page_samples)
        samples *= lengths[--rank];
    struct gi_page_order order = { 0 };
    bool ok = at && samples == page_samples, has_axis = false, splits_planes = false;
    while (ok && rank-- > 0) {
        char letter = (char)toupper((unsigned char)letters[rank]);
        ok = gi_page_order_add(&order, letter, lengths[rank]);
        has_axis |= lengths[rank] > 1 && strchr("CZT", letter);
        splits_planes |= lengths[rank] > 1 && strchr("YX", letter);
    }
    if (!ok || gi_page_order_count(&order) > most_pages)
        return false;
    int count = (int)gi_page_order_count(&order);
    if (has_axis && !splits_planes)
        gi_plane_map_add_pages(map, (struct gi_hyperstack){ .dialect = GI_TIFFFILE }, &order, 0,
                               count);
    else
        for (int page = 0; page < count; page++)
            gi_plane_map_add_plane(map, -1, GI_NO_AXES);
    return true;
}

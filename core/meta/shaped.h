/* tifffile's own description of a series, such as {"shape": [3, 2, 64, 64], "axes": "TCYX"}. */
#ifndef GI_CORE_META_SHAPED_H
#define GI_CORE_META_SHAPED_H

#include "core/meta/plane_map.h"

/* Adds the series' pages, which have this shape. They get no image if it names no channel, z or t
 * axis. False if the text is no such description, or needs more than `most_pages`. */
bool gi_shaped_parse(const char *text, struct gi_shape shape, int most_pages,
                     struct gi_plane_map *map);

#endif

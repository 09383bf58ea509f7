/* A picture of one page's differences. Each cell shows the worst sample of its block of pixels, so
 * that shrinking hides no wrong pixel. */
#ifndef GI_CORE_COMPARE_HEAT_MAP_H
#define GI_CORE_COMPARE_HEAT_MAP_H

#include "core/compare/comparison.h"

struct gi_heat_map {
    int shrink, magnify; /* image pixels per cell, and painted pixels per cell; one is 1 */
    int width, height;
    struct gi_heat_cell *cells;
};

/* `side` is the picture's longer side, roughly. Free `map` even after a failure. */
bool gi_heat_map_gather(const struct gi_image_file files[2], int page,
                        const struct gi_tolerance *tolerance, int side, struct gi_heat_map *map,
                        struct gi_error *err);
void gi_heat_map_free(struct gi_heat_map *map);

/* Gives a PNG file's bytes. */
struct gi_text gi_heat_map_paint(const struct gi_heat_map *map, enum gi_panel panel);

#endif

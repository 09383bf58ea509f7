/* One page of a comparison, reduced to a grid of cells, and painted. A cell shows its worst sample,
 * so no wrong pixel is averaged away. */
#ifndef GI_CORE_COMPARE_HEAT_MAP_H
#define GI_CORE_COMPARE_HEAT_MAP_H

#include "core/compare/comparison.h"

struct gi_heat_map {
    int shrink, magnify; /* pixels to a cell, and a cell's size when painted; one of them is 1 */
    int width, height;
    struct gi_heat_cell *cells;
};

/* `side` is about how large the painted picture's longer side will be. `map` needs
 * gi_heat_map_free either way. */
bool gi_heat_map_gather(const struct gi_image_file files[2], int page,
                        const struct gi_tolerance *tolerance, int side, struct gi_heat_map *map,
                        struct gi_error *err);
void gi_heat_map_free(struct gi_heat_map *map);

/* Gives a PNG file's bytes. */
struct gi_text gi_heat_map_paint(const struct gi_heat_map *map, enum gi_panel panel);

#endif

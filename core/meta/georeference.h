/* What GeoTIFF's tags mean. Every function that only reads takes NULL for no tags. */
#ifndef GI_CORE_META_GEOREFERENCE_H
#define GI_CORE_META_GEOREFERENCE_H

#include "core/meta/page_tags.h"

bool gi_is_georeferenced(const struct gi_page_tags *tags);

/* From pixel coordinates to the map's. False if there are only control points, or nothing. */
bool gi_geo_transform(const struct gi_page_tags *tags, struct gi_affine *transform);

/* The number of ground control points; 0 if there is a transform. */
int gi_geo_control_points(const struct gi_page_tags *tags);

/* The EPSG code of the coordinate system, or 0. */
int gi_geo_epsg(const struct gi_page_tags *tags);

/* The coordinate system's name, or NULL. The caller frees it. */
char *gi_geo_citation(const struct gi_page_tags *tags);

/* Updates the tags after a geometric step. `map` takes new pixel coordinates to old ones. False if
 * a camera model had to be dropped. */
bool gi_geo_move(struct gi_page_tags *tags, struct gi_affine map);

/* Whether frames of this size lie in one place, to a thousandth of a pixel. */
bool gi_geo_agree(const struct gi_page_tags *a, const struct gi_page_tags *b, struct gi_size size);

#endif

/* An OME-TIFF's description, which may lie in another file of its set: a master or a companion. */
#ifndef GI_CORE_FORMATS_TIFF_OME_SET_H
#define GI_CORE_FORMATS_TIFF_OME_SET_H

#include "core/formats/format.h"
#include "core/meta/ome.h"

/* `pages` has each directory's page, or -1. The map gets only the images that this file has a part
 * of. Any thread may call it. */
void gi_ome_set_map(struct gi_image_file *file, const char *description, const int *pages,
                    int directory_count, struct gi_plane_map *map);

#endif

/* Finds the files that GDAL keeps beside an image, such as a.tif.aux.xml or a.tfw. */
#ifndef GI_CORE_FS_SIDECARS_H
#define GI_CORE_FS_SIDECARS_H

#include "core/base/error.h"

enum gi_sidecar { GI_SIDECAR_AUX, GI_SIDECAR_MASK, GI_SIDECAR_OVERVIEWS, GI_SIDECAR_WORLD };

/* Remembers the last folder, so that a large one without sidecars is only listed once. Start it
 * zeroed, and free `folder`. */
struct gi_sidecar_finder {
    char *folder;
    int lookups;
    bool has_none;
};

/* The sidecar's path, which the caller frees, or NULL. */
char *gi_find_sidecar(struct gi_sidecar_finder *finder, const char *image, enum gi_sidecar kind);

#endif

/* Finds the files that GDAL keeps beside an image, such as a.tif.aux.xml or a.tfw. */
#ifndef GI_CORE_FS_SIDECARS_H
#define GI_CORE_FS_SIDECARS_H

#include "core/fs/paths.h"

enum gi_sidecar { GI_SIDECAR_AUX, GI_SIDECAR_MASK, GI_SIDECAR_OVERVIEWS, GI_SIDECAR_WORLD };

/* A large folder without sidecars is only listed once. Start it zeroed, and free `folders`. */
struct gi_sidecar_finder {
    struct gi_recent_folders folders;
    int lookups[GI_RECENT_FOLDERS];
    bool has_none[GI_RECENT_FOLDERS];
};

/* The sidecar's path, which the caller frees, or NULL. */
char *gi_find_sidecar(struct gi_sidecar_finder *finder, const char *image, enum gi_sidecar kind);

#endif

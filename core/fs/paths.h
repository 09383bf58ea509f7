/* Paths of files that may not exist yet. */
#ifndef GI_CORE_FS_PATHS_H
#define GI_CORE_FS_PATHS_H

#include "core/base/error.h"

/* Remembers the last folder, as outputs mostly share theirs. Start it zeroed. */
struct gi_path_resolver {
    char *folder, *resolved;
};

/* The absolute path through any links, so that two spellings of a place compare equal. The caller
 * frees it. */
char *gi_path_resolve(struct gi_path_resolver *resolver, const char *path);
void gi_path_resolver_free(struct gi_path_resolver *resolver);

/* What follows the last slash. */
const char *gi_path_name(const char *path);
/* What comes before it: "." if there is none. The caller frees it. */
char *gi_path_folder(const char *path);

/* The path that `name` has, if it is relative to that folder. The caller frees it. */
char *gi_path_beside(const char *path, const char *name);

/* Like mkdir -p. False, with errno set, on failure. */
bool gi_make_folders(const char *folder);

#endif

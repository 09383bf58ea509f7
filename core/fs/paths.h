/* Paths of files that may not exist yet. */
#ifndef GI_CORE_FS_PATHS_H
#define GI_CORE_FS_PATHS_H

#include "core/base/error.h"

enum { GI_RECENT_FOLDERS = 32 };

/* The folders of the latest paths. Outputs mostly share a few, but may take turns among them, as
 * with out/{wave}/. Start it zeroed. */
struct gi_recent_folders {
    char *names[GI_RECENT_FOLDERS];
    unsigned added;
};

/* The number under which the path's folder is remembered. `is_new` says that this number has just
 * been given to it, perhaps in place of the oldest folder. */
int gi_recent_folder(struct gi_recent_folders *recent, const char *path, bool *is_new);
void gi_recent_folders_free(struct gi_recent_folders *recent);

/* Start it zeroed. */
struct gi_path_resolver {
    struct gi_recent_folders folders;
    char *resolved[GI_RECENT_FOLDERS];
    bool is_missing[GI_RECENT_FOLDERS];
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

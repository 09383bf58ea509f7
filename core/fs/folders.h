/* Folders that are handled as one file, such as Zarr stores. */
#ifndef GI_CORE_FS_FOLDERS_H
#define GI_CORE_FS_FOLDERS_H

#include <time.h>

#include "core/base/error.h"

static inline int64_t gi_nanoseconds(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

/* Links are followed. */
bool gi_is_folder(const char *path);
bool gi_folder_is_empty(const char *folder);
/* `names` ends with NULL. */
bool gi_folder_holds_any(const char *folder, const char *const *names);
/* The length of a path without its trailing slashes. */
size_t gi_length_without_slashes(const char *path);

struct gi_folder_stamp {
    uint64_t size;     /* of all the files below the folder */
    uint64_t hash;     /* of their names, sizes and mtimes */
    int64_t newest_ns; /* the latest mtime, of the folders too */
};

/* False, with errno set, if part of the folder cannot be listed. */
bool gi_folder_stamp(const char *folder, struct gi_folder_stamp *stamp);

/* Deletes a file, or a folder and all below it. Links are not followed. */
void gi_remove_tree(const char *path);

bool gi_path_exists(const char *path);

#endif

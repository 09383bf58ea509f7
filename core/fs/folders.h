/* Folders that are handled as one file, such as Zarr stores. */
#ifndef GI_CORE_FS_FOLDERS_H
#define GI_CORE_FS_FOLDERS_H

#include "core/base/error.h"

/* Links are followed. */
bool gi_is_folder(const char *path);
bool gi_folder_is_empty(const char *folder);
/* `names` ends with NULL. */
bool gi_folder_holds_any(const char *folder, const char *const *names);
/* The length of a path without its trailing slashes. */
size_t gi_length_without_slashes(const char *path);

/* The total size of the files below a folder, and a hash of their names, sizes and mtimes. False,
 * with errno set, if part of it cannot be listed. */
bool gi_folder_stamp(const char *folder, uint64_t *size, uint64_t *hash);

/* Deletes a file, or a folder and all below it. Links are not followed. */
void gi_remove_tree(const char *path);

#endif

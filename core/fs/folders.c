#include "core/fs/folders.h"

#include <dirent.h>
#include <errno.h>
#include <fts.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/hash.h"
#include "core/base/text.h"

bool gi_path_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0;
}

bool gi_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool gi_folder_is_empty(const char *folder)
{
    DIR *dir = opendir(folder);
    if (!dir)
        return false;
    const struct dirent *entry = readdir(dir);
    while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0))
        entry = readdir(dir);
    bool is_empty = !entry;
    closedir(dir);
    return is_empty;
}

bool gi_folder_holds_any(const char *folder, const char *const *names)
{
    bool found = false;
    for (; *names && !found && *folder; names++) {
        char *path = gi_sprintf("%s/%s", folder, *names);
        found = access(path, F_OK) == 0;
        free(path);
    }
    return found;
}

size_t gi_length_without_slashes(const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return length;
}

bool gi_folder_stamp(const char *folder, struct gi_folder_stamp *stamp)
{
    size_t below = gi_length_without_slashes(folder);
    FTS *walk = fts_open((char *[]){ (char *)folder, NULL }, FTS_LOGICAL, NULL);
    if (!walk)
        return false;
    int cause = 0;
    *stamp = (struct gi_folder_stamp){ 0 };
    for (FTSENT *entry; !cause && (entry = fts_read(walk));) {
        const struct stat *status = entry->fts_statp;
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
            cause = entry->fts_errno;
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_D)
            stamp->newest_ns = GI_MAX(stamp->newest_ns, gi_nanoseconds(status->st_mtim));
        if (entry->fts_info != FTS_F)
            continue;
        uint64_t own = gi_hash_string((uint64_t)status->st_size, entry->fts_path + below);
        own = gi_hash_number(own, (uint64_t)status->st_mtim.tv_sec);
        stamp->hash +=
            gi_hash_number(own, (uint64_t)status->st_mtim.tv_nsec); /* a sum has no order */
        stamp->size += (uint64_t)status->st_size;
    }
    fts_close(walk);
    errno = cause;
    return cause == 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    (void)remove(path);
    return 0;
}

void gi_remove_tree(const char *path)
{
    if (unlink(path) != 0)
        nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

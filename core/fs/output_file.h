/* An atomic output: written under a hidden temporary name, and renamed into place when whole. */
#ifndef GI_CORE_FS_OUTPUT_FILE_H
#define GI_CORE_FS_OUTPUT_FILE_H

#include "core/base/error.h"

struct gi_output_file {
    const char *name;   /* for errors */
    const char *target; /* the path that it will have */
    char *temporary;    /* NULL once it is committed or discarded */
    int fd;             /* -1 once it is closed */
    /* If set, the output is a folder, and replaces only one that is empty or holds one of these. */
    const char *const *markers;
};

/* Makes any missing folders. `name` and `target` must outlive the file, which needs
 * gi_output_file_discard either way. Start it zeroed, but for `markers`. */
bool gi_output_file_create(struct gi_output_file *file, const char *name, const char *target,
                           struct gi_error *err);
/* Likewise, with the given temporary path, which it then owns. Its folder must exist. */
bool gi_output_file_create_as(struct gi_output_file *file, const char *name, const char *target,
                              char *temporary, struct gi_error *err);
/* An unnamed scratch file. `folder` must outlive it. */
bool gi_output_file_create_in(struct gi_output_file *file, const char *folder,
                              struct gi_error *err);

/* Some file systems report a full disk only here. With `sync`, these two call fsync. */
bool gi_output_file_close(struct gi_output_file *file, bool sync, struct gi_error *err);
/* Renames the closed file to its target, replacing any file there. */
bool gi_output_file_commit(struct gi_output_file *file, bool sync, struct gi_error *err);
/* Does nothing to a file that is zeroed, committed or discarded. */
void gi_output_file_discard(struct gi_output_file *file);

/* All of those steps at once. A pipe or a device, such as /dev/stdout, is written as it is. */
bool gi_write_file(const char *path, const void *data, size_t bytes, struct gi_error *err);

#endif

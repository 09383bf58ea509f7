/* Whole reads and writes at an offset, so that threads can share a descriptor. */
#ifndef GI_CORE_FS_FILE_BYTES_H
#define GI_CORE_FS_FILE_BYTES_H

#include <sys/types.h>

#include "core/base/error.h"

/* Tells whether two names are one file, and whether that file has changed. */
struct gi_file_identity {
    uint64_t device, inode, size;
    int64_t modified_ns;
};

/* False, with errno set, if there is no such file. Links are followed. A folder's size and
 * mtime are those of gi_folder_stamp. */
bool gi_file_identify(const char *path, struct gi_file_identity *identity);

/* Whether an open file still has this identity. */
bool gi_file_is_unchanged(int fd, const struct gi_file_identity *identity);

/* Opens a regular file to read, or gives -1. */
int gi_open_input(const char *path, struct gi_file_identity *identity, struct gi_error *err);

/* Gives the count of bytes read, which is short only at the file's end, or -1 with errno set. */
ssize_t gi_read_up_to(int fd, void *data, size_t bytes, uint64_t at);

bool gi_read_at(int fd, const char *path, void *data, size_t bytes, uint64_t at,
                struct gi_error *err);

/* A whole regular file, with a NUL after it. NULL if it cannot be read or has more than
 * `most_bytes`. The caller frees it. */
char *gi_read_small_file(const char *path, uint64_t most_bytes, struct gi_file_identity *identity);

/* False with errno set. */
bool gi_write_at(int fd, const void *data, size_t bytes, uint64_t at);

#define gi_fail_cut_short(err, path) gi_fail(err, GI_BAD_FILE, "%s: the file is cut short", path)
#define gi_fail_changed(err, path) \
    gi_fail(err, GI_BAD_FILE, "%s: the file changed while it was in use", path)

#endif

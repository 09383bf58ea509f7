#include "core/fs/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/fs/file_bytes.h"
#include "core/fs/folders.h"
#include "core/fs/paths.h"

/* Takes ownership of the path. */
static bool open_as(struct gi_output_file *file, char *path)
{
    if (!file->markers)
        file->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    else if (mkdir(path, 0777) == 0)
        file->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int cause = errno;
    if (file->fd >= 0)
        file->temporary = path;
    else
        free(path);
    errno = cause;
    return file->fd >= 0;
}

static bool open_in(struct gi_output_file *file, const char *folder)
{
    static atomic_uint serial;
    while (!open_as(file, gi_sprintf("%s/.gpuimg-%ld-%u.part", folder, (long)getpid(), serial++)))
        if (errno != EEXIST)
            return false;
    return true;
}

static bool inherit_permissions(struct gi_output_file *file, struct gi_error *err)
{
    struct stat earlier;
    if (stat(file->target, &earlier) != 0)
        return true;
    if (file->markers && !gi_folder_holds_any(file->target, file->markers) &&
        !gi_folder_is_empty(file->target))
        return gi_fail(err, GI_BAD_FILE,
                       "%s: cannot write: it exists, and is not an image of the same format",
                       file->name);
    if (!file->markers && !S_ISREG(earlier.st_mode))
        return gi_fail(err, GI_BAD_FILE, "%s: cannot write: it is %s", file->name,
                       S_ISDIR(earlier.st_mode) ? "a folder" : "not a regular file");
    /* This fails harmlessly on a file system without permissions. */
    (void)fchmod(file->fd, earlier.st_mode & 0777);
    return true;
}

bool gi_output_file_create(struct gi_output_file *file, const char *name, const char *target,
                           struct gi_error *err)
{
    *file = (struct gi_output_file){
        .name = name, .target = target, .fd = -1, .markers = file->markers
    };
    char *folder = gi_path_folder(target);
    bool opened = open_in(file, folder) ||
                  (errno == ENOENT && gi_make_folders(folder) && open_in(file, folder)) ||
                  gi_fail_errno(err, name, "create");
    free(folder);
    return opened && inherit_permissions(file, err);
}

bool gi_output_file_create_as(struct gi_output_file *file, const char *name, const char *target,
                              char *temporary, struct gi_error *err)
{
    *file = (struct gi_output_file){
        .name = name, .target = target, .fd = -1, .markers = file->markers
    };
    return (open_as(file, temporary) || gi_fail_errno(err, name, "create")) &&
           inherit_permissions(file, err);
}

bool gi_output_file_create_in(struct gi_output_file *file, const char *folder, struct gi_error *err)
{
    *file = (struct gi_output_file){ .name = folder, .fd = -1, .markers = file->markers };
    return open_in(file, folder) ||
           gi_fail_errno(err, folder, "make a scratch file (see --scratch)");
}

bool gi_output_file_close(struct gi_output_file *file, bool sync, struct gi_error *err)
{
    /* The kernel's mtime is too coarse to tell two quick versions of a file apart. */
    struct timespec times[2] = { { .tv_nsec = UTIME_OMIT } };
    clock_gettime(CLOCK_REALTIME, &times[1]);
    (void)futimens(file->fd, times);
    if (sync && (file->markers ? syncfs : fsync)(file->fd) != 0)
        return gi_fail_errno(err, file->name, "write");
    int fd = file->fd;
    file->fd = -1;
    return close(fd) == 0 || gi_fail_errno(err, file->name, "write");
}

/* Some file systems need no fsync, and refuse it. */
static bool sync_folder_of(const char *path, const char *name, struct gi_error *err)
{
    char *folder = gi_path_folder(path);
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = fd < 0 || fsync(fd) == 0 || errno == EINVAL || gi_fail_errno(err, name, "write");
    if (fd >= 0)
        close(fd);
    free(folder);
    return ok;
}

/* rename() replaces only an empty folder, so the two are exchanged, and the old one is deleted.
 * Where the file system cannot exchange, as NFS cannot, the target is absent between two renames.
 */
static bool replace_folder(const struct gi_output_file *file)
{
    if ((errno != ENOTEMPTY && errno != EEXIST) ||
        !gi_folder_holds_any(file->target, file->markers))
        return false;
    if (renameat2(AT_FDCWD, file->temporary, AT_FDCWD, file->target, RENAME_EXCHANGE) == 0) {
        gi_remove_tree(file->temporary);
        return true;
    }
    char *old = gi_sprintf("%s.old", file->temporary);
    bool ok = rename(file->target, old) == 0 && rename(file->temporary, file->target) == 0;
    int cause = errno;
    if (ok)
        gi_remove_tree(old);
    else
        (void)rename(old, file->target);
    free(old);
    errno = cause;
    return ok;
}

bool gi_output_file_commit(struct gi_output_file *file, bool sync, struct gi_error *err)
{
    if (rename(file->temporary, file->target) != 0 && !(file->markers && replace_folder(file)))
        return gi_fail_errno(err, file->name, "put in place");
    free(file->temporary);
    file->temporary = NULL;
    return !sync || sync_folder_of(file->target, file->name, err);
}

void gi_output_file_discard(struct gi_output_file *file)
{
    if (!file->temporary)
        return;
    if (file->fd >= 0)
        close(file->fd);
    gi_remove_tree(file->temporary);
    free(file->temporary);
    file->temporary = NULL;
    file->fd = -1;
}

static bool write_stream(const char *path, const void *data, size_t bytes, struct gi_error *err)
{
    FILE *stream = fopen(path, "ae");
    if (!stream)
        return gi_fail_errno(err, path, "open");
    bool written = fwrite(data, 1, bytes, stream) == bytes;
    return (fclose(stream) == 0 && written) || gi_fail_errno(err, path, "write");
}

bool gi_write_file(const char *path, const void *data, size_t bytes, struct gi_error *err)
{
    struct stat status;
    bool is_stream = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    if (is_stream || strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/stderr") == 0)
        return write_stream(path, data, bytes, err);
    struct gi_path_resolver resolver = { 0 };
    char *target = gi_path_resolve(&resolver, path);
    struct gi_output_file file = { 0 };
    bool ok = gi_output_file_create(&file, path, target, err) &&
              (gi_write_at(file.fd, data, bytes, 0) || gi_fail_errno(err, path, "write")) &&
              gi_output_file_close(&file, false, err) && gi_output_file_commit(&file, false, err);
    gi_output_file_discard(&file);
    gi_path_resolver_free(&resolver);
    free(target);
    return ok;
}

#include "core/io/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/io/file_bytes.h"
#include "core/io/paths.h"

static bool open_temporary(struct gi_output_file *file, const char *folder)
{
    static atomic_uint serial;
    do {
        free(file->temporary);
        file->temporary = gi_format("%s/.gpuimg-%ld-%u.part", folder, (long)getpid(), serial++);
        file->fd = open(file->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (file->fd < 0 && errno == EEXIST);
    return file->fd >= 0;
}

bool gi_output_file_create(struct gi_output_file *file, const char *name, const char *target,
                           struct gi_error *err)
{
    *file = (struct gi_output_file){ .name = name, .target = target, .fd = -1 };
    struct stat earlier;
    bool replaces = stat(target, &earlier) == 0;
    if (replaces && !S_ISREG(earlier.st_mode))
        return gi_fail(err, GI_BAD_FILE, "%s: cannot write: it is %s", name,
                       S_ISDIR(earlier.st_mode) ? "a folder" : "not a regular file");

    char *folder = gi_path_folder(target);
    bool opened = open_temporary(file, folder) ||
                  (errno == ENOENT && gi_make_folders(folder) && open_temporary(file, folder));
    if (!opened) {
        gi_error_from_errno(err, name, "create");
        free(file->temporary);
        file->temporary = NULL;
    } else if (replaces) {
        /* A file system without modes refuses this, and has none to keep. */
        (void)fchmod(file->fd, earlier.st_mode & 0777);
    }
    free(folder);
    return opened;
}

bool gi_output_file_create_in(struct gi_output_file *file, const char *folder, struct gi_error *err)
{
    *file = (struct gi_output_file){ .name = folder, .fd = -1 };
    if (open_temporary(file, folder))
        return true;
    gi_error_from_errno(err, folder, "make a scratch file (see --scratch)");
    free(file->temporary);
    file->temporary = NULL;
    return false;
}

bool gi_output_file_close(struct gi_output_file *file, struct gi_error *err)
{
    int fd = file->fd;
    file->fd = -1;
    return close(fd) == 0 || gi_fail_errno(err, file->name, "write");
}

bool gi_output_file_commit(struct gi_output_file *file, struct gi_error *err)
{
    if (rename(file->temporary, file->target) != 0)
        return gi_fail_errno(err, file->name, "put in place");
    free(file->temporary);
    file->temporary = NULL;
    return true;
}

void gi_output_file_discard(struct gi_output_file *file)
{
    if (!file->temporary)
        return;
    if (file->fd >= 0)
        close(file->fd);
    unlink(file->temporary);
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
    struct gi_output_file file;
    bool ok = gi_output_file_create(&file, path, target, err) &&
              (gi_write_at(file.fd, data, bytes, 0) || gi_fail_errno(err, path, "write")) &&
              gi_output_file_close(&file, err) && gi_output_file_commit(&file, err);
    gi_output_file_discard(&file);
    gi_path_resolver_free(&resolver);
    free(target);
    return ok;
}

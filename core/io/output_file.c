#include "core/io/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/text.h"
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

#include "core/fs/file_bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/fs/folders.h"

static struct gi_file_identity identity_of(const struct stat *status)
{
    return (struct gi_file_identity){
        .device = status->st_dev,
        .inode = status->st_ino,
        .size = (uint64_t)status->st_size,
        .modified_ns = gi_nanoseconds(status->st_mtim),
    };
}

bool gi_file_identify(const char *path, struct gi_file_identity *identity)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    *identity = identity_of(&status);
    if (!S_ISDIR(status.st_mode))
        return true;
    struct gi_folder_stamp stamp;
    if (!gi_folder_stamp(path, &stamp))
        return false;
    identity->size = stamp.size;
    identity->modified_ns = (int64_t)stamp.hash;
    return true;
}

bool gi_file_is_unchanged(int fd, const struct gi_file_identity *identity)
{
    struct stat status;
    return fstat(fd, &status) == 0 && (uint64_t)status.st_size == identity->size &&
           identity_of(&status).modified_ns == identity->modified_ns;
}

static bool identify_regular(int fd, const char *path, struct gi_file_identity *identity,
                             struct gi_error *err)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return gi_fail_errno(err, path, "read");
    if (!S_ISREG(status.st_mode))
        return gi_fail(err, GI_BAD_FILE, "%s: is a %s, not a file", path,
                       S_ISDIR(status.st_mode) ? "folder" : "pipe or device");
    *identity = identity_of(&status);
    return true;
}

int gi_open_input(const char *path, struct gi_file_identity *identity, struct gi_error *err)
{
    /* Without O_NONBLOCK, a named pipe would hang here before it can be refused. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        gi_error_from_errno(err, path, "open");
        return -1;
    }
    if (identify_regular(fd, path, identity, err))
        return fd;
    close(fd);
    return -1;
}

ssize_t gi_read_up_to(int fd, void *data, size_t bytes, uint64_t at)
{
    size_t done = 0;
    while (done < bytes) {
        ssize_t got = pread(fd, (char *)data + done, bytes - done, (off_t)(at + done));
        if (got == 0)
            break;
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            return -1;
    }
    return (ssize_t)done;
}

bool gi_read_at(int fd, const char *path, void *data, size_t bytes, uint64_t at,
                struct gi_error *err)
{
    ssize_t got = gi_read_up_to(fd, data, bytes, at);
    if (got < 0)
        return gi_fail_errno(err, path, "read");
    return (size_t)got == bytes || gi_fail_cut_short(err, path);
}

char *gi_read_small_file(const char *path, uint64_t most_bytes, struct gi_file_identity *identity)
{
    struct gi_error unused;
    int fd = gi_open_input(path, identity, &unused);
    if (fd < 0)
        return NULL;
    char *text = identity->size <= most_bytes ? GI_NEW(char, identity->size + 1) : NULL;
    if (text && !gi_read_at(fd, path, text, identity->size, 0, &unused)) {
        free(text);
        text = NULL;
    }
    close(fd);
    return text;
}

bool gi_write_at(int fd, const void *data, size_t bytes, uint64_t at)
{
    size_t done = 0;
    while (done < bytes) {
        ssize_t put = pwrite(fd, (const char *)data + done, bytes - done, (off_t)(at + done));
        if (put == 0)
            errno = ENOSPC;
        if (put > 0)
            done += (size_t)put;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/rig/rig.h"

bool rig_fails(const char *call)
{
    static atomic_long calls;
    const char *fault = getenv("RIG_FAULT");
    size_t length = strlen(call);
    if (!fault || strncmp(fault, call, length) != 0)
        return false;
    char *action;
    long due = strtol(fault + length + 1, &action, 10), count = ++calls;
    if (strcmp(action, ":fail") == 0)
        return count >= due;
    if (count == due)
        raise((int)strtol(action + 1, NULL, 10));
    return false;
}

#define RIG(type, name, parameters, arguments, call, cause, failure) \
    type REAL(name) parameters;                                      \
    type WRAPPED(name) parameters                                    \
    {                                                                \
        if (!rig_fails(call))                                        \
            return REAL(name) arguments;                             \
        errno = cause;                                               \
        return failure;                                              \
    }

/* clang-format off */
RIG(ssize_t, pread64, (int fd, void *to, size_t size, off_t at), (fd, to, size, at), "read", EIO, -1)
RIG(ssize_t, pwrite64, (int fd, const void *from, size_t size, off_t at), (fd, from, size, at),
    "write", ENOSPC, -1)
RIG(int, rename, (const char *from, const char *to), (from, to), "rename", EROFS, -1)
RIG(int, fsync, (int fd), (fd), "sync", EIO, -1)
RIG(void *, calloc, (size_t count, size_t size), (count, size), "alloc", ENOMEM, NULL)
RIG(void *, reallocarray, (void *block, size_t count, size_t size), (block, count, size),
    "alloc", ENOMEM, NULL)
RIG(void *, mmap64, (void *at, size_t size, int access, int flags, int fd, off_t offset),
    (at, size, access, flags, fd, offset), "map", ENOMEM, MAP_FAILED)
/* clang-format on */

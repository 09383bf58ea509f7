#include "core/resume/state_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/fs/paths.h"

enum {
    /* Byte 0 guards the records. Names hash to the bytes from 1, and runs to those from RUNS. */
    RUNS = 1 << 30,
    /* The kernel keeps a file's locks in a list, so past this many, one lock takes all names. */
    MOST_NAME_LOCKS = 64,
};

char *gi_state_path(const char *folder, const char *name)
{
    return gi_sprintf("%s/.gpuimg/%s", folder, name);
}

char *gi_state_part(const char *folder, uint64_t run, uint64_t part)
{
    return gi_sprintf("%s/.gpuimg/%" PRIx64 "-%" PRIx64 ".part", folder, run, part);
}

static bool keeping_errno(bool ok, char *to_free)
{
    int cause = errno;
    free(to_free);
    errno = cause;
    return ok;
}

/* Our umask must not shut out others who share the folder. Not every file system has modes. */
static void copy_folder_mode(const char *path, const char *folder, mode_t mask)
{
    struct stat status;
    if (stat(folder, &status) == 0)
        (void)chmod(path, status.st_mode & mask);
}

bool gi_state_make(const char *folder)
{
    char *path = gi_state_path(folder, "");
    bool made = mkdir(path, 0777) == 0 ||
                (errno == ENOENT && gi_make_folders(folder) && mkdir(path, 0777) == 0);
    if (made)
        copy_folder_mode(path, folder, 07777);
    return keeping_errno(made || errno == EEXIST, path);
}

int gi_state_open(const char *folder, const char *name, int flags)
{
    char *path = gi_state_path(folder, name);
    flags |= O_CLOEXEC | O_NOFOLLOW;
    int fd = open(path, flags);
    if (fd < 0 && errno == ENOENT && (flags & O_ACCMODE) != O_RDONLY) {
        fd = open(path, flags | O_CREAT, 0666);
        if (fd >= 0)
            copy_folder_mode(path, folder, 0666);
    }
    keeping_errno(true, path);
    return fd;
}

static bool open_locks(const char *folder, struct gi_locks *locks)
{
    int fd = gi_state_open(folder, "lock", O_RDWR);
    *locks = (struct gi_locks){ .fd = fd, .held = fd >= 0 };
    return locks->held;
}

static bool lock(const struct gi_locks *locks, short type, off_t start, off_t length)
{
    struct flock range = { .l_type = type, .l_start = start, .l_len = length };
    while (fcntl(locks->fd, F_OFD_SETLKW, &range) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

/* A mapping keeps the file open, and so its locks, without using up a descriptor for each folder.
 */
static bool hold_without_descriptor(struct gi_locks *locks)
{
    void *mapping = mmap(NULL, 1, PROT_NONE, MAP_SHARED, locks->fd, 0);
    if (mapping != MAP_FAILED) {
        close(locks->fd);
        locks->mapping = mapping;
    }
    return true;
}

bool gi_lock_records(const char *folder, struct gi_locks *locks)
{
    return open_locks(folder, locks) && lock(locks, F_WRLCK, 0, 1);
}

static int compare_places(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

bool gi_lock_names(const char *folder, const char *const *names, size_t count,
                   struct gi_locks *locks)
{
    if (!open_locks(folder, locks))
        return false;
    if (count > MOST_NAME_LOCKS)
        return lock(locks, F_WRLCK, 1, RUNS - 1) && hold_without_descriptor(locks);
    int places[MOST_NAME_LOCKS];
    for (size_t i = 0; i < count; i++)
        places[i] = 1 + (int)(gi_hash_string(0, names[i]) % (RUNS - 1));
    qsort(places, count, sizeof *places, compare_places); /* a fixed order prevents deadlock */
    for (size_t i = 0; i < count; i++)
        if (!lock(locks, F_WRLCK, places[i], 1))
            return false;
    return hold_without_descriptor(locks);
}

static off_t place_of_run(uint64_t run)
{
    return RUNS + (off_t)(run % RUNS);
}

bool gi_lock_run(const char *folder, uint64_t run, struct gi_locks *locks)
{
    return open_locks(folder, locks) && lock(locks, F_RDLCK, place_of_run(run), 1) &&
           hold_without_descriptor(locks);
}

void gi_locks_release(struct gi_locks *locks)
{
    if (locks->mapping)
        munmap(locks->mapping, 1);
    else if (locks->held)
        close(locks->fd);
    *locks = (struct gi_locks){ 0 };
}

bool gi_run_is_alive(const char *folder, uint64_t run)
{
    struct gi_locks locks;
    struct flock range = { .l_type = F_WRLCK, .l_start = place_of_run(run), .l_len = 1 };
    bool alive = !open_locks(folder, &locks) || fcntl(locks.fd, F_OFD_GETLK, &range) != 0 ||
                 range.l_type != F_UNLCK;
    gi_locks_release(&locks);
    return alive;
}

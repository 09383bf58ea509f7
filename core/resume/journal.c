#include "core/resume/journal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/fs/file_bytes.h"
#include "core/fs/folders.h"
#include "core/resume/state_directory.h"

#define JOURNAL "records-1"
#define REWRITTEN JOURNAL ".new"
/* The first line. Its number is the file's size when it was last compacted. */
#define HEADING "gpuimg resume records, version 1, compacted to "

enum { SMALL_BYTES = 64 << 10 };

static bool read_records(int fd, struct gi_resume_records *records)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    char *text = gi_alloc((size_t)status.st_size, 1);
    ssize_t length = gi_read_up_to(fd, text, (size_t)status.st_size, 0);
    if (length >= 0)
        *records = gi_resume_records_parse(text, (size_t)length);
    free(text);
    return length >= 0;
}

bool gi_journal_read(const char *folder, struct gi_resume_records *records, struct gi_error *err)
{
    *records = (struct gi_resume_records){ 0 };
    int fd = gi_state_open(folder, JOURNAL, O_RDONLY);
    if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
        return true;
    bool ok = (fd >= 0 && read_records(fd, records)) ||
              gi_fail_errno(err, folder, "read the resume records in .gpuimg");
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool append(int fd, const struct gi_resume_record *record, bool sync)
{
    struct gi_text text = { 0 };
    off_t end = lseek(fd, 0, SEEK_END);
    if (end == 0)
        gi_text_printf(&text, HEADING "0");
    gi_resume_record_print(&text, record);
    bool ok = end >= 0 && gi_write_at(fd, text.chars, text.length, (uint64_t)end) &&
              (!sync || fdatasync(fd) == 0);
    free(text.chars);
    return ok;
}

bool gi_journal_append(const char *folder, const struct gi_resume_record *record, bool sync)
{
    struct gi_locks locks;
    /* Without locks, rely on O_APPEND. That works on Lustre, which is often mounted without them.
     */
    (void)gi_lock_records(folder, &locks);
    int fd = gi_state_open(folder, JOURNAL, O_WRONLY | O_APPEND);
    bool ok = fd >= 0 && append(fd, record, sync);
    int cause = errno;
    if (fd >= 0 && close(fd) != 0 && ok) {
        cause = errno;
        ok = false;
    }
    gi_locks_release(&locks);
    errno = cause;
    return ok;
}

/* Frees the path. The stamp has size 0 if there is no such file. */
static struct gi_stamp stamp_at(char *path)
{
    struct gi_file_identity identity = { 0 };
    gi_file_identify(path, &identity);
    free(path);
    return gi_stamp_of(identity);
}

bool gi_journal_has_part(const char *folder, const struct gi_resume_record *record)
{
    return gi_stamps_equal(stamp_at(gi_state_part(folder, record->run, record->part)),
                           record->stamp);
}

/* Another run may rename a temporary file meanwhile, so check those before the output itself. */
static void print_those_that_hold(const char *folder, struct gi_resume_records named,
                                  struct gi_text *text)
{
    bool *holds = GI_NEW(bool, named.count);
    for (size_t i = 0; i < named.count; i++)
        holds[i] = gi_journal_has_part(folder, &named.all[i]);
    struct gi_stamp now = stamp_at(gi_sprintf("%s/%s", folder, named.all->name));
    for (const struct gi_resume_record *record = gi_resume_record_of(named, now, NULL); record;
         record = gi_resume_record_of(named, record->replaced, record))
        holds[record - named.all] = true;
    for (size_t i = named.count; i-- > 0;)
        if (holds[i])
            gi_resume_record_print(text, &named.all[i]);
    free(holds);
}

static void rewrite(const char *folder, struct gi_resume_records records)
{
    struct gi_text kept = { 0 };
    struct gi_resume_records named;
    for (size_t at = 0; at < records.count; at += named.count) {
        named = gi_resume_records_named(records, records.all[at].name);
        print_those_that_hold(folder, named, &kept);
    }
    char *text = gi_sprintf(HEADING "%zu%s", kept.length, kept.chars ? kept.chars : "");
    char *from = gi_state_path(folder, REWRITTEN), *to = gi_state_path(folder, JOURNAL);
    int fd = gi_state_open(folder, REWRITTEN, O_WRONLY | O_TRUNC);
    bool whole = fd >= 0 && gi_write_at(fd, text, strlen(text), 0) && fdatasync(fd) == 0;
    if ((fd >= 0 && close(fd) != 0) || !whole || rename(from, to) != 0)
        unlink(from);
    free(to);
    free(from);
    free(text);
    free(kept.chars);
}

static bool has_doubled(int fd)
{
    char line[sizeof HEADING + 24] = "";
    off_t size = lseek(fd, 0, SEEK_END);
    return size > SMALL_BYTES && gi_read_up_to(fd, line, sizeof line - 1, 0) > 0 &&
           (uint64_t)(size - SMALL_BYTES) / 2 > strtoull(line + strlen(HEADING), NULL, 10);
}

void gi_journal_compact(const char *folder)
{
    struct gi_locks locks;
    struct gi_resume_records records = { 0 };
    int fd = gi_lock_records(folder, &locks) ? gi_state_open(folder, JOURNAL, O_RDONLY) : -1;
    if (fd >= 0 && has_doubled(fd) && read_records(fd, &records))
        rewrite(folder, records);
    if (fd >= 0)
        close(fd);
    gi_resume_records_free(&records);
    gi_locks_release(&locks);
}

static int compare_parts(const void *left, const void *right)
{
    const struct gi_resume_record *a = left, *b = right;
    if (a->run != b->run)
        return a->run < b->run ? -1 : 1;
    return (a->part > b->part) - (a->part < b->part);
}

static bool is_ready(const char *folder, struct gi_resume_records by_part,
                     struct gi_resume_record part)
{
    const struct gi_resume_record *record =
        bsearch(&part, by_part.all, by_part.count, sizeof part, compare_parts);
    return record && record->replaced.size > 0 &&
           gi_stamps_equal(stamp_at(gi_sprintf("%s/%s", folder, record->name)), record->replaced);
}

static bool parse_part_name(const char *name, struct gi_resume_record *part)
{
    char *end;
    part->run = strtoull(name, &end, 16);
    if (*end != '-')
        return false;
    part->part = strtoull(end + 1, &end, 16);
    return strcmp(end, ".part") == 0;
}

void gi_journal_sweep(const char *folder, struct gi_resume_records records)
{
    char *path = gi_state_path(folder, "");
    DIR *dir = opendir(path);
    free(path);
    if (!dir)
        return;
    struct gi_resume_records by_part = { GI_NEW(struct gi_resume_record, records.count),
                                         records.count };
    for (size_t i = 0; i < records.count; i++)
        by_part.all[i] = records.all[i];
    qsort(by_part.all, by_part.count, sizeof *by_part.all, compare_parts);
    for (const struct dirent *entry; (entry = readdir(dir));) {
        struct gi_resume_record part = { 0 };
        if (parse_part_name(entry->d_name, &part) && !gi_run_is_alive(folder, part.run) &&
            !is_ready(folder, by_part, part)) {
            char *stale = gi_state_part(folder, part.run, part.part);
            gi_remove_tree(stale);
            free(stale);
        }
    }
    free(by_part.all);
    closedir(dir);
}

#include "core/resume/ledger.h"

#include <time.h>
#include <unistd.h>

#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/io/paths.h"
#include "core/resume/journal.h"

static uint64_t new_run_number(void)
{
    char host[256] = "";
    struct timespec now;
    gethostname(host, sizeof host - 1);
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t hash = gi_hash_number(gi_hash_string(0, host), (uint64_t)getpid());
    return gi_hash_number(gi_hash_number(hash, (uint64_t)now.tv_sec), (uint64_t)now.tv_nsec);
}

static int compare_folders(const void *a, const void *b, void *folders)
{
    return strcmp(((char **)folders)[*(const int *)a], ((char **)folders)[*(const int *)b]);
}

void gi_ledger_open(struct gi_ledger *ledger, const struct gi_plan *plan)
{
    size_t count = (size_t)plan->outputs.count;
    *ledger = (struct gi_ledger){ .plan = plan,
                                  .run = new_run_number(),
                                  .folders = NULL,
                                  .entries = GI_NEW(struct gi_ledger_entry, count),
                                  .outputs_by_folder = GI_NEW(int, count) };
    char **paths = GI_NEW(char *, count);
    for (size_t i = 0; i < count; i++) {
        paths[i] = gi_path_folder(plan->outputs.all[i].resolved);
        ledger->outputs_by_folder[i] = (int)i;
        ledger->entries[i].replaces = -1;
    }
    qsort_r(ledger->outputs_by_folder, count, sizeof(int), compare_folders, paths);
    struct gi_ledger_folder *folder = NULL;
    for (const int *output = ledger->outputs_by_folder; output < ledger->outputs_by_folder + count;
         output++) {
        if (!folder || strcmp(folder->path, paths[*output]) != 0) {
            folder = GI_APPEND(ledger->folders, ledger->folder_count);
            *folder = (struct gi_ledger_folder){ .path = gi_copy(paths[*output]),
                                                 .outputs = output,
                                                 .lock = PTHREAD_MUTEX_INITIALIZER };
        }
        folder->output_count++;
        ledger->entries[*output].folder = ledger->folder_count - 1;
        free(paths[*output]);
    }
    free(paths);
    for (int file = 0; file < plan->inputs.file_count; file++)
        if (plan->outputs.replacing[file] >= 0)
            ledger->entries[plan->outputs.replacing[file]].replaces = file;
}

void gi_ledger_close(struct gi_ledger *ledger)
{
    for (int i = 0; i < ledger->folder_count; i++) {
        struct gi_ledger_folder *folder = &ledger->folders[i];
        for (int j = 0; j < folder->output_count; j++)
            free(ledger->entries[folder->outputs[j]].leftover);
        gi_locks_release(&folder->presence);
        free(folder->path);
    }
    free(ledger->folders);
    free(ledger->entries);
    free(ledger->outputs_by_folder);
    *ledger = (struct gi_ledger){ 0 };
}

static int compare_with_folder(const void *path, const void *folder)
{
    return strcmp(path, ((const struct gi_ledger_folder *)folder)->path);
}

const struct gi_ledger_folder *gi_ledger_find(const struct gi_ledger *ledger, const char *path)
{
    return ledger->folder_count == 0 ? NULL
                                     : bsearch(path, ledger->folders, (size_t)ledger->folder_count,
                                               sizeof *ledger->folders, compare_with_folder);
}

static struct gi_ledger_folder *folder_of(const struct gi_ledger *ledger, int output)
{
    return &ledger->folders[ledger->entries[output].folder];
}

bool gi_ledger_create(struct gi_ledger *ledger, int number, struct gi_output_file *file,
                      struct gi_error *err)
{
    const struct gi_output *output = &ledger->plan->outputs.all[number];
    struct gi_ledger_folder *folder = folder_of(ledger, number);
    pthread_mutex_lock(&folder->lock);
    bool ok = folder->entered || gi_hideout_make(folder->path) ||
              gi_fail_errno(err, output->path, "create");
    /* Where locks do not work, other runs cannot tell the dead either, and leave all parts be. */
    if (ok && !folder->entered && !gi_lock_run(folder->path, ledger->run, &folder->presence))
        gi_locks_release(&folder->presence);
    folder->entered = ok;
    pthread_mutex_unlock(&folder->lock);
    return ok && gi_output_file_create_as(
                     file, output->path, output->resolved,
                     gi_hideout_part(folder->path, ledger->run, (uint64_t)number), err);
}

bool gi_ledger_record(struct gi_ledger *ledger, int output, const struct gi_output_file *file,
                      struct gi_error *err)
{
    const struct gi_ledger_entry *entry = &ledger->entries[output];
    struct gi_file_identity identity;
    if (!gi_file_identify(file->temporary, &identity))
        return gi_fail_errno(err, file->name, "write");
    struct gi_record record = { .name = (char *)gi_path_name(file->target),
                                .fingerprint = entry->fingerprint,
                                .recipe = entry->recipe,
                                .stamp = gi_stamp_of(identity),
                                .run = ledger->run,
                                .part = (uint64_t)output };
    if (entry->replaces >= 0)
        record.replaced = gi_stamp_of(ledger->plan->inputs.files[entry->replaces].image.identity);
    return gi_journal_append(folder_of(ledger, output)->path, &record,
                             ledger->plan->settings->sync) ||
           gi_fail_errno(err, file->name, "write its resume record");
}

void gi_ledger_leave(struct gi_ledger *ledger, int output)
{
    struct gi_ledger_folder *folder = folder_of(ledger, output);
    pthread_mutex_lock(&folder->lock);
    if (++folder->outputs_over == folder->output_count && folder->entered) {
        gi_journal_compact(folder->path);
        gi_locks_release(&folder->presence);
    }
    pthread_mutex_unlock(&folder->lock);
}

static uint64_t hash_replaced_paths(const struct gi_ledger *ledger)
{
    uint64_t sum = 0;
    for (int i = 0; i < ledger->plan->outputs.count; i++)
        if (ledger->entries[i].replaces >= 0)
            sum += gi_hash_string(0, ledger->plan->outputs.all[i].resolved);
    return sum;
}

bool gi_turns_cover(const struct gi_turns *turns, const struct gi_ledger *ledger)
{
    return turns->paths == hash_replaced_paths(ledger);
}

static bool take_turns_in(const struct gi_ledger *ledger, const struct gi_ledger_folder *folder,
                          struct gi_turns *turns, struct gi_error *err)
{
    const char **names = NULL, *first = NULL;
    size_t count = 0;
    for (int i = 0; i < folder->output_count; i++) {
        const struct gi_output *output = &ledger->plan->outputs.all[folder->outputs[i]];
        if (ledger->entries[folder->outputs[i]].replaces < 0)
            continue;
        *GI_APPEND(names, count) = gi_path_name(output->resolved);
        first = first ? first : output->path;
    }
    bool ok = count == 0 ||
              (gi_hideout_make(folder->path) &&
               gi_lock_names(folder->path, names, count, GI_APPEND(turns->locks, turns->count))) ||
              gi_fail_errno(err, first, "lock it, as replace_input needs to");
    free(names);
    return ok;
}

bool gi_turns_take(struct gi_turns *turns, const struct gi_ledger *ledger, struct gi_error *err)
{
    gi_turns_release(turns);
    turns->paths = hash_replaced_paths(ledger);
    for (int i = 0; i < ledger->folder_count; i++)
        if (!take_turns_in(ledger, &ledger->folders[i], turns, err))
            return false;
    return true;
}

void gi_turns_release(struct gi_turns *turns)
{
    for (int i = 0; i < turns->count; i++)
        gi_locks_release(&turns->locks[i]);
    free(turns->locks);
    *turns = (struct gi_turns){ 0 };
}

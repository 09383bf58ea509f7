#include "core/resume/transaction.h"

#include <time.h>
#include <unistd.h>

#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/fs/paths.h"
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

void gi_transaction_open(struct gi_transaction *transaction, const struct gi_plan *plan)
{
    size_t count = (size_t)plan->outputs.count;
    *transaction = (struct gi_transaction){ .plan = plan,
                                            .run = new_run_number(),
                                            .folders = NULL,
                                            .entries = GI_NEW(struct gi_transaction_entry, count),
                                            .outputs_by_folder = GI_NEW(int, count) };
    char **paths = GI_NEW(char *, count);
    for (size_t i = 0; i < count; i++) {
        paths[i] = gi_path_folder(plan->outputs.all[i].resolved);
        transaction->outputs_by_folder[i] = (int)i;
        transaction->entries[i].replaces = -1;
    }
    qsort_r(transaction->outputs_by_folder, count, sizeof(int), compare_folders, paths);
    struct gi_output_folder *folder = NULL;
    for (const int *output = transaction->outputs_by_folder;
         output < transaction->outputs_by_folder + count; output++) {
        if (!folder || strcmp(folder->path, paths[*output]) != 0) {
            folder = GI_APPEND(transaction->folders, transaction->folder_count);
            *folder = (struct gi_output_folder){ .path = gi_copy(paths[*output]),
                                                 .outputs = output,
                                                 .lock = PTHREAD_MUTEX_INITIALIZER };
        }
        folder->output_count++;
        transaction->entries[*output].folder = transaction->folder_count - 1;
        free(paths[*output]);
    }
    free(paths);
    for (int file = 0; file < plan->inputs.file_count; file++)
        if (plan->outputs.replacing[file] >= 0)
            transaction->entries[plan->outputs.replacing[file]].replaces = file;
}

void gi_transaction_close(struct gi_transaction *transaction)
{
    for (int i = 0; i < transaction->folder_count; i++) {
        struct gi_output_folder *folder = &transaction->folders[i];
        for (int j = 0; j < folder->output_count; j++)
            free(transaction->entries[folder->outputs[j]].leftover);
        gi_locks_release(&folder->presence);
        free(folder->path);
    }
    free(transaction->folders);
    free(transaction->entries);
    free(transaction->outputs_by_folder);
    *transaction = (struct gi_transaction){ 0 };
}

static int compare_with_folder(const void *path, const void *folder)
{
    return strcmp(path, ((const struct gi_output_folder *)folder)->path);
}

const struct gi_output_folder *gi_transaction_find(const struct gi_transaction *transaction,
                                                   const char *path)
{
    return transaction->folder_count == 0
               ? NULL
               : bsearch(path, transaction->folders, (size_t)transaction->folder_count,
                         sizeof *transaction->folders, compare_with_folder);
}

static struct gi_output_folder *folder_of(const struct gi_transaction *transaction, int output)
{
    return &transaction->folders[transaction->entries[output].folder];
}

bool gi_transaction_create(struct gi_transaction *transaction, int number,
                           struct gi_output_file *file, struct gi_error *err)
{
    const struct gi_output *output = &transaction->plan->outputs.all[number];
    if (transaction->plan->settings->keeps_no_records)
        return gi_output_file_create(file, output->path, output->resolved, err);
    struct gi_output_folder *folder = folder_of(transaction, number);
    pthread_mutex_lock(&folder->lock);
    bool ok = folder->entered || gi_state_make(folder->path) ||
              gi_fail_errno(err, output->path, "create");
    /* Without working locks no run can tell that another is dead, so none deletes temporary files.
     */
    if (ok && !folder->entered && !gi_lock_run(folder->path, transaction->run, &folder->presence))
        gi_locks_release(&folder->presence);
    folder->entered = ok;
    pthread_mutex_unlock(&folder->lock);
    return ok && gi_output_file_create_as(
                     file, output->path, output->resolved,
                     gi_state_part(folder->path, transaction->run, (uint64_t)number), err);
}

bool gi_transaction_record(struct gi_transaction *transaction, int output,
                           const struct gi_output_file *file, struct gi_error *err)
{
    const struct gi_transaction_entry *entry = &transaction->entries[output];
    struct gi_file_identity identity;
    if (transaction->plan->settings->keeps_no_records)
        return true;
    if (!gi_file_identify(file->temporary, &identity))
        return gi_fail_errno(err, file->name, "write");
    struct gi_resume_record record = { .name = (char *)gi_path_name(file->target),
                                       .fingerprint = entry->fingerprint,
                                       .pipeline_hash = entry->pipeline_hash,
                                       .stamp = gi_stamp_of(identity),
                                       .run = transaction->run,
                                       .part = (uint64_t)output };
    if (entry->replaces >= 0)
        record.replaced =
            gi_stamp_of(transaction->plan->inputs.files[entry->replaces].image.identity);
    return gi_journal_append(folder_of(transaction, output)->path, &record,
                             transaction->plan->settings->sync) ||
           gi_fail_errno(err, file->name, "write its resume record");
}

void gi_transaction_leave(struct gi_transaction *transaction, int output)
{
    struct gi_output_folder *folder = folder_of(transaction, output);
    pthread_mutex_lock(&folder->lock);
    if (++folder->outputs_over == folder->output_count && folder->entered) {
        gi_journal_compact(folder->path);
        gi_locks_release(&folder->presence);
    }
    pthread_mutex_unlock(&folder->lock);
}

static uint64_t hash_replaced_paths(const struct gi_transaction *transaction)
{
    uint64_t sum = 0;
    for (int i = 0; i < transaction->plan->outputs.count; i++)
        if (transaction->entries[i].replaces >= 0)
            sum += gi_hash_string(0, transaction->plan->outputs.all[i].resolved);
    return sum;
}

bool gi_input_locks_cover(const struct gi_input_locks *locks,
                          const struct gi_transaction *transaction)
{
    return transaction->plan->settings->keeps_no_records ||
           locks->paths == hash_replaced_paths(transaction);
}

static bool lock_inputs_in(const struct gi_transaction *transaction,
                           const struct gi_output_folder *folder, struct gi_input_locks *locks,
                           struct gi_error *err)
{
    const char **names = NULL, *first = NULL;
    size_t count = 0;
    for (int i = 0; i < folder->output_count; i++) {
        const struct gi_output *output = &transaction->plan->outputs.all[folder->outputs[i]];
        if (transaction->entries[folder->outputs[i]].replaces < 0)
            continue;
        *GI_APPEND(names, count) = gi_path_name(output->resolved);
        first = first ? first : output->path;
    }
    bool ok = count == 0 ||
              (gi_state_make(folder->path) &&
               gi_lock_names(folder->path, names, count, GI_APPEND(locks->locks, locks->count))) ||
              gi_fail_errno(err, first, "lock it, as replace_input needs to");
    free(names);
    return ok;
}

bool gi_input_locks_take(struct gi_input_locks *locks, const struct gi_transaction *transaction,
                         struct gi_error *err)
{
    gi_input_locks_release(locks);
    locks->paths = hash_replaced_paths(transaction);
    for (int i = 0; i < transaction->folder_count; i++)
        if (!lock_inputs_in(transaction, &transaction->folders[i], locks, err))
            return false;
    return true;
}

void gi_input_locks_release(struct gi_input_locks *locks)
{
    for (int i = 0; i < locks->count; i++)
        gi_locks_release(&locks->locks[i]);
    free(locks->locks);
    *locks = (struct gi_input_locks){ 0 };
}

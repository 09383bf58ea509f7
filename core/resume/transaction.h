/* A run's output transaction: its temporary files, its resume records, and its locks on the inputs
 * that it replaces. */
#ifndef GI_CORE_RESUME_TRANSACTION_H
#define GI_CORE_RESUME_TRANSACTION_H

#include <pthread.h>

#include "core/fs/output_file.h"
#include "core/plan/plan.h"
#include "core/resume/record.h"
#include "core/resume/state_directory.h"

struct gi_output_folder {
    char *path;
    const int *outputs;
    int output_count;

    pthread_mutex_t lock; /* guards the fields below */
    int outputs_over;
    struct gi_locks presence;
    bool entered;
};

struct gi_transaction_entry {
    int folder;
    uint64_t fingerprint, pipeline_hash;
    int replaces;   /* an input file, or -1 */
    char *leftover; /* under GI_OUTPUT_READY: the file that an earlier run finished */
};

struct gi_transaction {
    const struct gi_plan *plan;
    uint64_t run;
    struct gi_output_folder *folders; /* by path */
    int folder_count;
    struct gi_transaction_entry *entries; /* by output */
    int *outputs_by_folder;
};

/* Touches nothing on the disk. */
void gi_transaction_open(struct gi_transaction *transaction, const struct gi_plan *plan);
/* Accepts a zeroed struct. */
void gi_transaction_close(struct gi_transaction *transaction);

/* The folder with this resolved path, or NULL. */
const struct gi_output_folder *gi_transaction_find(const struct gi_transaction *transaction,
                                                   const char *path);

/* Any thread may call these three, in this order, for an output. */
bool gi_transaction_create(struct gi_transaction *transaction, int output,
                           struct gi_output_file *file, struct gi_error *err);
/* Writes the resume record of a file that is closed but not yet renamed. */
bool gi_transaction_record(struct gi_transaction *transaction, int output,
                           const struct gi_output_file *file, struct gi_error *err);
void gi_transaction_leave(struct gi_transaction *transaction, int output);

/* Start it zeroed. */
struct gi_input_locks {
    struct gi_locks *locks;
    int count;
    uint64_t paths; /* a hash of the locked paths */
};

/* Whether the locks cover exactly the files that the plan replaces. */
bool gi_input_locks_cover(const struct gi_input_locks *locks,
                          const struct gi_transaction *transaction);
/* Releases any locks that are held, and waits for the ones that the plan needs. */
bool gi_input_locks_take(struct gi_input_locks *locks, const struct gi_transaction *transaction,
                         struct gi_error *err);
void gi_input_locks_release(struct gi_input_locks *locks);

#endif

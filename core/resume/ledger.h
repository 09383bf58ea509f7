/* A run's dealings with its output folders: temporary files, records, and turns on inputs that it
 * replaces. */
#ifndef GI_CORE_RESUME_LEDGER_H
#define GI_CORE_RESUME_LEDGER_H

#include <pthread.h>

#include "core/io/output_file.h"
#include "core/plan/plan.h"
#include "core/resume/hideout.h"
#include "core/resume/record.h"

struct gi_ledger_folder {
    char *path;
    const int *outputs;
    int output_count;

    pthread_mutex_t lock; /* over the rest */
    int outputs_over;
    struct gi_locks presence;
    bool entered;
};

struct gi_ledger_entry {
    int folder;
    uint64_t fingerprint, recipe;
    int replaces;   /* an input file, or -1 */
    char *leftover; /* under GI_OUTPUT_READY: the file that an earlier run finished */
};

struct gi_ledger {
    const struct gi_plan *plan;
    uint64_t run;
    struct gi_ledger_folder *folders; /* by path */
    int folder_count;
    struct gi_ledger_entry *entries; /* by output */
    int *outputs_by_folder;
};

/* Touches nothing on the disk. */
void gi_ledger_open(struct gi_ledger *ledger, const struct gi_plan *plan);
/* Takes a zeroed one too. */
void gi_ledger_close(struct gi_ledger *ledger);

/* The folder with this resolved path, or NULL. */
const struct gi_ledger_folder *gi_ledger_find(const struct gi_ledger *ledger, const char *path);

/* Any thread may call these three, in this order, for an output. */
bool gi_ledger_create(struct gi_ledger *ledger, int output, struct gi_output_file *file,
                      struct gi_error *err);
/* The file is closed, and has yet to take its name. */
bool gi_ledger_record(struct gi_ledger *ledger, int output, const struct gi_output_file *file,
                      struct gi_error *err);
void gi_ledger_leave(struct gi_ledger *ledger, int output);

/* Start it zeroed. */
struct gi_turns {
    struct gi_locks *locks;
    int count;
    uint64_t paths; /* a hash of those that it covers */
};

/* Whether these are the turns on all the files that the ledger's plan replaces. */
bool gi_turns_cover(const struct gi_turns *turns, const struct gi_ledger *ledger);
/* Gives up any that it holds, and waits for those. */
bool gi_turns_take(struct gi_turns *turns, const struct gi_ledger *ledger, struct gi_error *err);
void gi_turns_release(struct gi_turns *turns);

#endif

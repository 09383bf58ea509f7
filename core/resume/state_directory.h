/* `.gpuimg`, the state directory in each output folder. It holds the resume records, the temporary
 * files, and a file whose bytes serve as locks. `folder` is always the output folder. */
#ifndef GI_CORE_RESUME_STATE_DIRECTORY_H
#define GI_CORE_RESUME_STATE_DIRECTORY_H

#include "core/base/error.h"

/* The caller frees these paths. */
char *gi_state_path(const char *folder, const char *name);
char *gi_state_part(const char *folder, uint64_t run, uint64_t part);

/* Those below that can fail give false or -1, with errno set. */

/* Makes the output folder too. */
bool gi_state_make(const char *folder);
/* Opens a file in it. A new file is writable by all who may write to the output folder. */
int gi_state_open(const char *folder, const char *name, int flags);

/* Locks last as long as their holder, and the system frees them when a process dies. */
struct gi_locks {
    int fd;
    void *mapping;
    bool held;
};

/* Locks the resume records, waiting if need be. */
bool gi_lock_records(const char *folder, struct gi_locks *locks);
/* Locks each of the named files, waiting if need be. */
bool gi_lock_names(const char *folder, const char *const *names, size_t count,
                   struct gi_locks *locks);
/* Marks the run as alive, so that other runs leave its temporary files alone. */
bool gi_lock_run(const char *folder, uint64_t run, struct gi_locks *locks);
/* Accepts a zeroed struct. */
void gi_locks_release(struct gi_locks *locks);

/* True also if there is no way to tell. */
bool gi_run_is_alive(const char *folder, uint64_t run);

#endif

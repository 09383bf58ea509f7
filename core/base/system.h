/* The resource limits of this process. */
#ifndef GI_CORE_BASE_SYSTEM_H
#define GI_CORE_BASE_SYSTEM_H

#include "kernels/common.h"

/* The processors that affinity and the cgroup's quota allow. */
int gi_usable_processors(void);

/* Available memory in bytes, capped by the cgroup and address-space limits. */
uint64_t gi_usable_memory(void);

/* The limit on open files. */
int gi_usable_descriptors(void);

/* What is left in the cgroup with this folder, or UINT64_MAX. `unified` means version 2. */
uint64_t gi_cgroup_memory(const char *folder, bool unified);

/* As gi_usable_memory, but without `ulimit`, which does not count files on a RAM disk. */
uint64_t gi_usable_ram(void);
bool gi_is_ram_disk(const char *folder);

/* Under `ulimit -v` or `-d`, each thread's stack and 64 MiB malloc arena count although unused. So
 * this shrinks both, and returns how many threads fit. Call it before any thread starts. */
int gi_fit_threads(int wanted);

#endif

/* What this process may use of the machine. */
#ifndef GI_CORE_BASE_SYSTEM_H
#define GI_CORE_BASE_SYSTEM_H

#include "kernels/common.h"

/* The processors that affinity and the cgroup's quota allow. */
int gi_usable_processors(void);

/* Bytes that are free, within the cgroup's limit and the address space's. */
uint64_t gi_usable_memory(void);

/* How many files it may have open. */
int gi_usable_descriptors(void);

#endif

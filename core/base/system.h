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

#endif

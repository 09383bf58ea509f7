/* How the memory cap is shared out. The rest is slack, for the program and its lists. */
#ifndef GI_CORE_PLAN_BUDGET_H
#define GI_CORE_PLAN_BUDGET_H

#include <stdint.h>

/* Sixteenths of the cap. */
enum gi_budget_part {
    GI_BUDGET_BANDS = 8,   /* the workers' buffers */
    GI_BUDGET_FRAMES = 5,  /* whole frames that stages hand on; past it they spill to scratch */
    GI_BUDGET_REORDER = 1, /* compressed rows that wait for earlier ones */
    GI_BUDGET_SLABS = 1,   /* set aside for a GPU's workers, who may not use it all */
};

static inline uint64_t gi_budget(uint64_t cap, enum gi_budget_part share)
{
    return cap / 16 * share;
}

/* The cap that makes a share this large. */
static inline uint64_t gi_cap_for(uint64_t bytes, enum gi_budget_part share)
{
    return (bytes / share + 1) * 16;
}

#endif

/* How --memory is divided. What is left over is for the program itself and its lists. */
#ifndef GI_CORE_PLAN_BUDGET_H
#define GI_CORE_PLAN_BUDGET_H

#include "kernels/common.h"

/* In sixteenths of the cap. */
enum gi_budget_part {
    GI_BUDGET_BANDS = 8,   /* the workers' buffers */
    GI_BUDGET_FRAMES = 5,  /* materialized frames; any more go to the scratch file */
    GI_BUDGET_REORDER = 1, /* compressed rows that wait for earlier ones */
    GI_BUDGET_SLABS = 1,   /* allocated ahead for a GPU's workers */
    GI_BUDGET_BLOCKS = 2,  /* the block cache; taken from the frames' part, if an input uses it */
};

static inline uint64_t gi_budget(uint64_t cap, enum gi_budget_part part)
{
    return cap / 16 * part;
}

/* The smallest cap that gives this part so many bytes. */
static inline uint64_t gi_cap_for(uint64_t bytes, enum gi_budget_part part)
{
    return (bytes / part + 1) * 16;
}

#endif

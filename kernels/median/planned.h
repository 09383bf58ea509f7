/* Selection networks for windows of any shape, planned at run time as a list of comparisons.
 *
 * A network serves GI_MEDIAN_ROWS windows below one another. Each line is sorted once, the lines
 * that several windows share are merged once, and keys that can no longer have a wanted rank are
 * dropped on the way. This is the vertical half of Adams' separable sorting networks (2021). */
#ifndef GI_KERNELS_MEDIAN_PLANNED_H
#define GI_KERNELS_MEDIAN_PLANNED_H

#include "kernels/median/host.h"

enum {
    /* The largest windows. Ranking serves larger ones sooner. */
    GI_PLANNED_AREA = 99,
    GI_PLANNED_WIDE_AREA = 49, /* where lines are wider than GI_PRESORTED_WIDTH */
    GI_PLANNED_HEIGHT = 33,    /* more lines would not fit under --memory 1M */
    /* Lines up to this width are sorted in registers, before the network gets them. */
    GI_PRESORTED_WIDTH = 11,
    GI_PLANNED_INPUTS = GI_MEDIAN_ROWS * GI_PLANNED_AREA,
    /* Enough for every size. The tests run them all. */
    GI_PLANNED_COMPARISONS = 2048,
    GI_PLANNED_SLOTS = 256,
};

/* Its operands and results are slots, each of which holds a chunk of keys. */
struct gi_comparison {
    uint16_t first, second, lesser, greater;
};

struct gi_planned_network {
    int count;
    struct gi_comparison comparisons[GI_PLANNED_COMPARISONS];
    uint16_t inputs[GI_PLANNED_INPUTS]; /* where each key must be put, line by line */
    uint16_t results[GI_MEDIAN_ROWS][GI_PLANNED_AREA / 2 + 1]; /* by window, then by rank */
};

/* The working space, which the lines of keys follow. */
struct gi_planned_space {
    _Alignas(GI_HOST_ALIGN) int32_t slots[GI_PLANNED_SLOTS][GI_CHUNK];
    struct gi_planned_network middle, lower_half;
};

static inline bool gi_median_can_be_planned(struct gi_size size)
{
    int largest = size.width <= GI_PRESORTED_WIDTH ? GI_PLANNED_AREA : GI_PLANNED_WIDE_AREA;
    return size.width * size.height <= largest && size.height <= GI_PLANNED_HEIGHT;
}

/* Plans for the ranks from `lowest` up to the middle one. */
void gi_plan_network(struct gi_planned_network *network, struct gi_size size, int lowest);

#endif

/* How the CPU's window filters lay out their work, the same at every vector level.
 *
 * A band is cut into strips of columns, so that the working space stays in cache and does not grow
 * with the frame. A line is one row of a strip, with all the columns that its windows reach. */
#ifndef GI_KERNELS_WINDOW_STRIPS_H
#define GI_KERNELS_WINDOW_STRIPS_H

#include "kernels/window/window.h"

enum {
    GI_CHUNK = GI_HOST_ALIGN / sizeof(float), /* lines are worked through in whole cache lines */
    GI_DOUBLING_RADIX = 4,                    /* two doublings a pass halve the stores */
    GI_DOUBLING_MAX_TAPS = 9,                 /* up to here, one pass in registers is faster */
};

struct gi_strips {
    int width; /* output columns of each but the last; a multiple of GI_CHUNK */
    int pitch; /* floats from one line to the next */
};

struct gi_strips gi_strips_plan(struct gi_size window, int frame_width);

/* Doubling works in levels, whose values are reductions of blocks of 1, 4, 16... pixels. Each level
 * but the last adds as many blocks to a window as that base-4 digit of its size. */
struct gi_level {
    int step;        /* the length of a block */
    int taps;        /* blocks read at once */
    int taken;       /* blocks that a window takes */
    int taken_below; /* values that it took from lower levels */
    bool is_last;
};

static inline struct gi_level gi_level_at(int size, int step)
{
    int blocks = size >> __builtin_ctz(step), below = size & (step - 1);
    if (blocks <= GI_DOUBLING_MAX_TAPS)
        return (struct gi_level){ step, blocks, blocks, below, true };
    return (struct gi_level){ step, GI_DOUBLING_RADIX, blocks % GI_DOUBLING_RADIX, below, false };
}

static inline struct gi_level gi_level_above(int size, struct gi_level level)
{
    return gi_level_at(size, level.step * GI_DOUBLING_RADIX);
}

/* Lines in a level's ring: those that its taps span, or a whole window for the first level. */
static inline int gi_level_lines(int size, struct gi_level level)
{
    return level.step == 1 ? size : (level.taps - 1) * level.step + 1;
}

/* The lines that a struct gi_doubling needs. */
int gi_doubling_lines(int window_height);

#endif

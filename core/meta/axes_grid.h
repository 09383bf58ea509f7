/* Whether frames fill a hyperstack, judging by their positions alone. */
#ifndef GI_CORE_META_AXES_GRID_H
#define GI_CORE_META_AXES_GRID_H

#include "core/meta/hyperstack.h"

struct gi_axes_grid {
    struct gi_axes lengths;
    struct gi_axes first; /* the old position of the new 0 */
    struct gi_axes steps; /* in old positions; negative if they run backwards, 0 if uneven */
};

/* Renumbers the positions from 0 on each axis: from the highest, where `backwards` is not 0. False
 * unless each combination occurs exactly once; the grid is filled in either way. */
bool gi_fit_grid(struct gi_axes *positions, int count, struct gi_axes backwards,
                 struct gi_axes_grid *grid);

#endif

#include "core/meta/axes_grid.h"

#include "core/base/memory.h"

static int compare_ints(const void *left, const void *right)
{
    int a = *(const int *)left, b = *(const int *)right;
    return (a > b) - (a < b);
}

/* Returns how many are left. */
static int sort_unique(int *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, compare_ints);
    int unique = 1;
    for (int i = 1; i < count; i++)
        if (values[i] != values[unique - 1])
            values[unique++] = values[i];
    return unique;
}

/* False if only some of the frames have the axis. */
static bool fit_axis(struct gi_axes *positions, int count, char axis, bool backwards,
                     struct gi_axes_grid *grid)
{
    int *values = GI_NEW(int, (size_t)count);
    for (int i = 0; i < count; i++)
        values[i] = *gi_axis(&positions[i], axis);
    int length = sort_unique(values, count);
    bool ok = length == 1 || values[0] >= 0;
    int step = length > 1 ? values[1] - values[0] : 1;
    for (int i = 2; i < length; i++)
        if (values[i] - values[i - 1] != step)
            step = 0;
    *gi_axis(&grid->lengths, axis) = length;
    *gi_axis(&grid->first, axis) = values[backwards ? length - 1 : 0];
    *gi_axis(&grid->steps, axis) = backwards ? -step : step;
    for (int i = 0; i < count; i++) {
        int *position = gi_axis(&positions[i], axis);
        const int *found = bsearch(position, values, (size_t)length, sizeof *values, compare_ints);
        *position = (int)(backwards ? values + length - 1 - found : found - values);
    }
    free(values);
    return ok;
}

bool gi_fit_grid(struct gi_axes *positions, int count, struct gi_axes backwards,
                 struct gi_axes_grid *grid)
{
    struct gi_hyperstack hyperstack = { .order = "CZT" };
    bool ok = true;
    for (const char *axis = hyperstack.order; *axis; axis++)
        ok &= fit_axis(positions, count, *axis, *gi_axis(&backwards, *axis), grid);
    hyperstack.lengths = grid->lengths;
    if (!ok || gi_hyperstack_plane_count(&hyperstack) != count)
        return false;
    bool *taken = GI_NEW(bool, (size_t)count);
    for (int i = 0; i < count && ok; i++) {
        int plane = gi_hyperstack_plane(&hyperstack, positions[i]);
        ok = !taken[plane];
        taken[plane] = true;
    }
    free(taken);
    return ok;
}

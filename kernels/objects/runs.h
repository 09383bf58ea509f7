/* A frame as runs: stretches of one row that belong to one object.
 *
 * Each row of a plane of runs has a header, and then its runs from left to right. A run's number is
 * its place in that plane, so numbers rise in reading order. Only the start of each row is touched,
 * and work on runs takes time by the objects' outlines and not by their areas. */
#ifndef GI_KERNELS_OBJECTS_RUNS_H
#define GI_KERNELS_OBJECTS_RUNS_H

#include "kernels/objects/forest.h"
#include "kernels/objects/launch.h"

GI_BEGIN_C

enum { GI_MAX_LABEL = 1 << 24 }; /* float32 holds every whole number up to here */

struct gi_run {
    int32_t start, end; /* `end` is the first column after it */
    uint32_t parent;    /* see forest.h */
    uint32_t tally;     /* of a root; see components.h */
};

struct gi_run_header {
    int32_t count;
    uint32_t items;     /* what gi_sum_rows adds up; at first the same as `count` */
    uint32_t before;    /* the items in the rows above */
    uint32_t top_label; /* the greatest in the row; see run_measures.h */
};

enum gi_run_kind {
    GI_RUNS_OF_FOREGROUND, /* pixels other than 0 and NaN */
    GI_RUNS_OF_BACKGROUND,
    GI_RUNS_OF_ONE_VALUE, /* foreground pixels with equal bits */
    GI_RUNS_OF_LABELS,    /* likewise, and each tally holds those bits */
};

/* Planes: runs, image. Args: enum gi_run_kind. Makes each run a root. */
GI_DECLARE_KERNEL(gi_find_runs);
/* Planes: runs. Fills in `before` for the whole frame, and is launched on one row. */
GI_DECLARE_KERNEL(gi_sum_rows);

static inline struct gi_plane gi_take_runs(struct gi_scratch *scratch, struct gi_shape shape,
                                           enum gi_run_kind kind)
{
    int most = kind >= GI_RUNS_OF_ONE_VALUE ? shape.width : GI_DIV_UP(shape.width, 2);
    struct gi_size size = { 1 + most, shape.height };
    return scratch->plane(scratch, size, sizeof(struct gi_run));
}

GI_SHARED bool gi_is_foreground(float value)
{
    return value < 0 || value > 0;
}

GI_SHARED struct gi_run_header *gi_row_header(const struct gi_plane *runs, int y)
{
    return (struct gi_run_header *)gi_plane_row(runs, y);
}

GI_SHARED struct gi_run *gi_row_runs(const struct gi_plane *runs, int y)
{
    return (struct gi_run *)gi_plane_row(runs, y) + 1;
}

GI_SHARED uint32_t gi_run_stride(const struct gi_plane *runs)
{
    return (uint32_t)(runs->pitch / sizeof(struct gi_run));
}

GI_SHARED uint32_t gi_run_number(const struct gi_plane *runs, int y, int index)
{
    return (uint32_t)y * gi_run_stride(runs) + 1 + (uint32_t)index;
}

GI_SHARED struct gi_run *gi_numbered_run(const struct gi_plane *runs, uint32_t number)
{
    return (struct gi_run *)runs->data + number;
}

GI_SHARED void gi_start_run(const struct gi_plane *runs, enum gi_run_kind kind, int y, int index,
                            int x, float value)
{
    struct gi_run *run = gi_row_runs(runs, y) + index;
    run->start = x;
    run->parent = gi_run_number(runs, y, index);
    run->tally = kind == GI_RUNS_OF_LABELS ? gi_float_bits(value) : 0;
}

GI_SHARED void gi_finish_row(const struct gi_plane *runs, int y, int count)
{
    struct gi_run_header header = { count, (uint32_t)count, 0, 0 };
    *gi_row_header(runs, y) = header;
}

/* A run is a stretch of one key other than 0. */
GI_SHARED uint32_t gi_run_key(enum gi_run_kind kind, float value)
{
    if (kind >= GI_RUNS_OF_ONE_VALUE)
        return gi_is_foreground(value) ? gi_float_bits(value) : 0;
    return gi_is_foreground(value) == (kind == GI_RUNS_OF_FOREGROUND);
}

/* The first of a row's runs that ends after column x, or their count. */
GI_SHARED int gi_first_run_past(const struct gi_plane *runs, int y, int x)
{
    const struct gi_run *row = gi_row_runs(runs, y);
    int low = 0, high = gi_row_header(runs, y)->count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (row[middle].end > x)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

GI_END_C

#endif

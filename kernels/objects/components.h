/* Connected components of runs. The kernels are launched in the order given here, all with the same
 * args. An object's root is its first run, so objects are numbered in the order of their first
 * pixels. */
#ifndef GI_KERNELS_OBJECTS_COMPONENTS_H
#define GI_KERNELS_OBJECTS_COMPONENTS_H

#include "kernels/objects/runs.h"

GI_BEGIN_C

/* A root's tally is first its object's area, with this bit if the object touches the frame's edge.
 * Numbering changes it to the object's rank in its first row, from 1, or to 0 to drop it. */
#define GI_TOUCHES_EDGE 0x80000000u

struct gi_component_args {
    enum gi_run_kind kind;
    bool diagonal;
    bool drop_at_edge;
    uint32_t min_area, max_area;
};

/* Planes: runs, image. Unites each run with those that it touches in the row above. */
GI_DECLARE_KERNEL(gi_join_runs);
/* Planes: runs. Needed only to drop objects or to fill holes. */
GI_DECLARE_KERNEL(gi_tally_runs);
/* Planes: runs. Sets each row's `items` to the objects that start in it, for gi_sum_rows. */
GI_DECLARE_KERNEL(gi_number_objects);
/* Planes: runs, result. Paints labels. From runs of background, which need no numbers, it paints a
 * mask with its holes filled: 0 for what touches the edge, and 1 elsewhere. */
GI_DECLARE_KERNEL(gi_paint_runs);

GI_SHARED struct gi_forest gi_run_forest(const struct gi_plane *runs)
{
    struct gi_forest forest = { &gi_numbered_run(runs, 0)->parent,
                                sizeof(struct gi_run) / sizeof(uint32_t) };
    return forest;
}

/* `first` is the first run above that ends late enough to touch this one. */
GI_SHARED void gi_join_run(const struct gi_call *call, const struct gi_component_args *args, int y,
                           int index, int first)
{
    const struct gi_plane *runs = &call->in[0];
    const struct gi_run *run = gi_row_runs(runs, y) + index, *above = gi_row_runs(runs, y - 1);
    const uint32_t *values = (const uint32_t *)gi_plane_row(&call->in[1], y);
    const uint32_t *values_above = (const uint32_t *)gi_plane_row(&call->in[1], y - 1);
    int count = gi_row_header(runs, y - 1)->count;
    for (int i = first; i < count && above[i].start < run->end + args->diagonal; i++)
        if (args->kind != GI_RUNS_OF_ONE_VALUE ||
            values[run->start] == values_above[above[i].start])
            gi_unite(gi_run_forest(runs), NULL, gi_run_number(runs, y - 1, i),
                     gi_run_number(runs, y, index));
}

GI_SHARED uint32_t gi_root_of_run(const struct gi_plane *runs, int y, int index)
{
    return gi_find_root(gi_run_forest(runs), gi_run_number(runs, y, index));
}

GI_SHARED void gi_tally_run(const struct gi_call *call, int y, int index)
{
    const struct gi_plane *runs = &call->in[0];
    const struct gi_run *run = gi_row_runs(runs, y) + index;
    uint32_t *tally = &gi_numbered_run(runs, gi_root_of_run(runs, y, index))->tally;
    gi_atomic_add(tally, (uint32_t)(run->end - run->start));
    if (y == 0 || y == call->out.height - 1 || run->start == 0 || run->end == call->out.width)
        gi_atomic_set_bits(tally, GI_TOUCHES_EDGE);
}

/* Whether the run is the root of an object that gets a number. */
GI_SHARED bool gi_starts_object(const struct gi_plane *runs, const struct gi_component_args *args,
                                int y, int index)
{
    const struct gi_run *run = gi_row_runs(runs, y) + index;
    uint32_t area = run->tally & ~GI_TOUCHES_EDGE;
    return run->parent == gi_run_number(runs, y, index) && area >= args->min_area &&
           area <= args->max_area && !(args->drop_at_edge && run->tally & GI_TOUCHES_EDGE);
}

GI_SHARED float gi_paint_between_runs(enum gi_run_kind kind)
{
    return kind == GI_RUNS_OF_BACKGROUND ? 1 : 0;
}

GI_SHARED float gi_paint_of_run(const struct gi_plane *runs, enum gi_run_kind kind, int y,
                                int index)
{
    uint32_t root = gi_root_of_run(runs, y, index), tally = gi_numbered_run(runs, root)->tally;
    if (kind == GI_RUNS_OF_BACKGROUND)
        return tally & GI_TOUCHES_EDGE ? 0 : 1;
    int first_row = (int)(root / gi_run_stride(runs));
    return tally ? (float)(gi_row_header(runs, first_row)->before + tally) : 0;
}

GI_END_C

#endif

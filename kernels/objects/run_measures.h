/* Measures each run of a label image by itself. The host then merges the runs into their objects in
 * reading order, so sums are the same on every device.
 *
 * A launch over some rows writes one list of all their runs, from `before` in their headers. */
#ifndef GI_KERNELS_OBJECTS_RUN_MEASURES_H
#define GI_KERNELS_OBJECTS_RUN_MEASURES_H

#include "kernels/measure/moments.h"
#include "kernels/objects/runs.h"

GI_BEGIN_C

/* Starts as zeros. */
struct gi_label_set {
    uint32_t has_bad_value, unused;
    uint32_t used[GI_MAX_LABEL / 32]; /* bit i is for label i + 1 */
};

struct gi_run_shape {
    int32_t label, start, length;
    /* How many of its pixels have another label above them; and above to the left, plus the right.
     */
    int32_t open_above, open_diagonally;
};

/* Within a run, partial sum j takes the pixels j, j + GI_RUN_PARTIALS... as in moments.h. */
enum { GI_RUN_PARTIALS = 8 };

/* Planes: runs of labels, a struct gi_label_set. Also sets `top_label` in each row's
 * header. */
GI_DECLARE_KERNEL(gi_collect_labels);
/* Planes: runs, a list of struct gi_run_shape. Args: the uint32 `before` of the first row
 * of the list. */
GI_DECLARE_KERNEL(gi_run_shapes);
/* Planes: runs, a list of struct gi_moments, an image. Args as above. NaN is left out. */
GI_DECLARE_KERNEL(gi_run_moments);

/* Gives the label, or 0 if the run's value is none. */
GI_SHARED uint32_t gi_collect_label(const struct gi_call *call, int y, int index)
{
    struct gi_label_set *set = (struct gi_label_set *)call->in[1].data;
    float value = gi_float_from_bits(gi_row_runs(&call->in[0], y)[index].tally);
    uint32_t label = value >= 1 && value <= (float)GI_MAX_LABEL ? (uint32_t)value : 0;
    if ((float)label != value) {
        gi_atomic_set_bits(&set->has_bad_value, 1);
        return 0;
    }
    gi_atomic_set_bits(&set->used[(label - 1) / 32], 1u << (label - 1) % 32);
    return label;
}

GI_SHARED size_t gi_list_start(const struct gi_call *call, uint32_t first_listed, int y)
{
    return gi_row_header(&call->in[0], y)->before - first_listed;
}

GI_SHARED int gi_overlap(struct gi_run a, struct gi_run b, int shift)
{
    return GI_MAX(GI_MIN(a.end + shift, b.end) - GI_MAX(a.start + shift, b.start), 0);
}

/* `above` are the runs of the row above, from the first that ends late enough to touch `run`. */
GI_SHARED struct gi_run_shape gi_shape_of_run(struct gi_run run, const struct gi_run *above,
                                              int count)
{
    int length = run.end - run.start;
    struct gi_run_shape shape = { (int32_t)gi_float_from_bits(run.tally), run.start, length, length,
                                  2 * length };
    for (int i = 0; i < count && above[i].start <= run.end; i++) {
        if (above[i].tally == run.tally) {
            shape.open_above -= gi_overlap(run, above[i], 0);
            shape.open_diagonally -= gi_overlap(run, above[i], -1) + gi_overlap(run, above[i], 1);
        }
    }
    return shape;
}

static inline double gi_sum_run_partials(const double *p)
{
    return ((p[0] + p[4]) + (p[2] + p[6])) + ((p[1] + p[5]) + (p[3] + p[7]));
}

GI_END_C

#endif

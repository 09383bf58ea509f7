#include "kernels/objects/run_measures.h"

void gi_collect_labels_reference(const struct gi_call *call)
{
    GI_EACH_ROW (y, call) {
        struct gi_run_header *header = gi_row_header(&call->in[0], y);
        for (int i = 0; i < header->count; i++) {
            uint32_t label = gi_collect_label(call, y, i);
            header->top_label = GI_MAX(header->top_label, label);
        }
    }
}

void gi_run_shapes_reference(const struct gi_call *call)
{
    const struct gi_plane *runs = &call->in[0];
    GI_EACH_ROW (y, call) {
        struct gi_run_shape *list = call->in[1].data;
        list += gi_list_start(call, *(const uint32_t *)call->args, y);
        const struct gi_run *row = gi_row_runs(runs, y),
                            *above = gi_row_runs(runs, GI_MAX(y - 1, 0));
        const struct gi_run *end = above + (y > 0 ? gi_row_header(runs, y - 1)->count : 0);
        for (int i = 0, count = gi_row_header(runs, y)->count; i < count; i++) {
            while (above < end && above->end < row[i].start)
                above++;
            list[i] = gi_shape_of_run(row[i], above, (int)(end - above));
        }
    }
}

static struct gi_moments moments_of(const float *pixels, int length)
{
    double sums[GI_RUN_PARTIALS] = { 0 }, squares[GI_RUN_PARTIALS] = { 0 }, count = 0;
    int32_t lowest = INT32_MAX, highest = INT32_MIN;
    for (int i = 0; i < length; i++) {
        if (isnan(pixels[i]))
            continue;
        count++;
        sums[i % GI_RUN_PARTIALS] += pixels[i];
        lowest = GI_MIN(lowest, gi_signed_key(pixels[i]));
        highest = GI_MAX(highest, gi_signed_key(pixels[i]));
    }
    double sum = gi_sum_run_partials(sums), mean = sum / count;
    for (int i = 0; i < length; i++)
        if (!isnan(pixels[i]))
            squares[i % GI_RUN_PARTIALS] += (pixels[i] - mean) * (pixels[i] - mean);
    return (struct gi_moments){ count, sum, gi_sum_run_partials(squares),
                                gi_from_signed_key(lowest), gi_from_signed_key(highest) };
}

void gi_run_moments_reference(const struct gi_call *call)
{
    struct gi_moments *list = call->in[1].data;
    GI_EACH_ROW (y, call) {
        const float *pixels = gi_plane_row(&call->in[2], y);
        const struct gi_run *row = gi_row_runs(&call->in[0], y);
        size_t first = gi_list_start(call, *(const uint32_t *)call->args, y);
        for (int i = 0; i < gi_row_header(&call->in[0], y)->count; i++)
            list[first + (size_t)i] = moments_of(pixels + row[i].start, row[i].end - row[i].start);
    }
}

GI_SCALAR_OBJECTS_KERNEL(gi_collect_labels);
GI_SCALAR_OBJECTS_KERNEL(gi_run_shapes);
GI_OBJECTS_KERNEL(gi_run_moments);

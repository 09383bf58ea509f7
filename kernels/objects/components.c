#include "kernels/objects/components.h"

void gi_join_runs_reference(const struct gi_call *call)
{
    const struct gi_component_args *args = call->args;
    const struct gi_plane *runs = &call->in[0];
    GI_EACH_ROW (y, call) {
        if (y == 0)
            continue;
        const struct gi_run *row = gi_row_runs(runs, y), *above = gi_row_runs(runs, y - 1);
        int count_above = gi_row_header(runs, y - 1)->count;
        for (int i = 0, first = 0; i < gi_row_header(runs, y)->count; i++) {
            while (first < count_above && above[first].end <= row[i].start - args->diagonal)
                first++;
            gi_join_run(call, args, y, i, first);
        }
    }
}

void gi_tally_runs_reference(const struct gi_call *call)
{
    GI_EACH_ROW (y, call)
        for (int i = 0; i < gi_row_header(&call->in[0], y)->count; i++)
            gi_tally_run(call, y, i);
}

void gi_number_objects_reference(const struct gi_call *call)
{
    const struct gi_plane *runs = &call->in[0];
    GI_EACH_ROW (y, call) {
        struct gi_run_header *header = gi_row_header(runs, y);
        uint32_t objects = 0;
        for (int i = 0; i < header->count; i++)
            gi_row_runs(runs, y)[i].tally =
                gi_starts_object(runs, call->args, y, i) ? ++objects : 0;
        header->items = objects;
    }
}

void gi_paint_runs_reference(const struct gi_call *call)
{
    enum gi_run_kind kind = ((const struct gi_component_args *)call->args)->kind;
    const struct gi_plane *runs = &call->in[0];
    GI_EACH_ROW (y, call) {
        float *pixels = gi_plane_row(&call->in[1], y);
        const struct gi_run *row = gi_row_runs(runs, y);
        for (int x = 0; x < call->out.width; x++)
            pixels[x] = gi_paint_between_runs(kind);
        for (int i = 0; i < gi_row_header(runs, y)->count; i++)
            for (int x = row[i].start; x < row[i].end; x++)
                pixels[x] = gi_paint_of_run(runs, kind, y, i);
    }
}

GI_SCALAR_OBJECTS_KERNEL(gi_join_runs);
GI_SCALAR_OBJECTS_KERNEL(gi_tally_runs);
GI_SCALAR_OBJECTS_KERNEL(gi_number_objects);
GI_OBJECTS_KERNEL(gi_paint_runs);

#include "kernels/objects/runs.h"

void gi_find_runs_reference(const struct gi_call *call)
{
    const struct gi_plane *runs = &call->in[0];
    enum gi_run_kind kind = *(const enum gi_run_kind *)call->args;
    GI_EACH_ROW (y, call) {
        const float *pixels = gi_plane_row(&call->in[1], y);
        int count = 0;
        uint32_t previous = 0;
        for (int x = 0; x < call->out.width; x++) {
            uint32_t key = gi_run_key(kind, pixels[x]);
            if (key && key != previous)
                gi_start_run(runs, kind, y, count++, x, pixels[x]);
            if (key)
                gi_row_runs(runs, y)[count - 1].end = x + 1;
            previous = key;
        }
        gi_finish_row(runs, y, count);
    }
}

void gi_sum_rows_reference(const struct gi_call *call)
{
    uint32_t total = 0;
    for (int y = 0; y < call->out.height; y++) {
        struct gi_run_header *header = gi_row_header(&call->in[0], y);
        header->before = total;
        total += header->items;
    }
}

GI_OBJECTS_KERNEL(gi_find_runs);
GI_SCALAR_OBJECTS_KERNEL(gi_sum_rows);

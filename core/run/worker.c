#include "core/run/worker.h"

#include "core/base/threads.h"

void gi_worker_enter(struct gi_worker *worker, enum gi_phase phase)
{
    double now = gi_seconds();
    worker->seconds[worker->phase] += now - worker->phase_start;
    worker->phase = phase;
    worker->phase_start = now;
}

bool gi_each_band(struct gi_worker *worker, struct gi_rows rows, gi_band_fn *handle, void *context,
                  struct gi_error *err)
{
    int step = gi_job_row_step(worker->plan, worker->job), end = rows.first + rows.count;
    int band_rows = GI_MAX(worker->stage_bands->rows / step, 1) * step;
    if (rows.count <= worker->stage_bands->rows)
        band_rows = rows.count;
    for (int y = rows.first; y < end; y += band_rows)
        if (gi_scheduler_is_stopping(worker->scheduler) ||
            !handle(worker, (struct gi_rows){ y, GI_MIN(band_rows, end - y) }, context, err))
            return false;
    return true;
}

bool gi_band_reserve(struct gi_worker *worker, int slot, const struct gi_node *node,
                     struct gi_shape shape, struct gi_rows rows, int capacity, struct gi_view *view,
                     struct gi_error *err)
{
    capacity = GI_MAX(GI_MIN(capacity, shape.height), rows.count);
    struct gi_block block = { .row_bytes = gi_node_row_bytes(node, shape.width),
                              .rows = (size_t)capacity * (size_t)shape.channels };
    if (!worker->queue->api->reserve(worker->queue, slot, &block, err))
        return false;
    *view = gi_view_of(block, shape, rows, capacity);
    return true;
}

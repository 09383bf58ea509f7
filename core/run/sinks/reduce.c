#include "core/run/sinks/reduce.h"

#include "core/run/band.h"
#include "core/run/sinks/materialize.h"
#include "core/run/source.h"

static bool reserve_total(struct gi_worker *worker, int which, struct gi_shape shape,
                          struct gi_rows rows, struct gi_view *total, struct gi_error *err)
{
    return gi_band_reserve(worker, GI_SLOT_TOTALS + which, gi_worker_node(worker), shape, rows,
                           worker->stage_bands->rows, total, err);
}

static bool starting_total(struct gi_worker *worker, struct gi_rows rows, struct gi_view *total,
                           struct gi_error *err)
{
    const struct gi_plan *plan = worker->plan;
    int earlier = worker->job->extra;
    struct gi_shape shape =
        gi_job_shape(plan, earlier < 0 ? worker->job : &plan->jobs.all[earlier]);
    if (earlier < 0)
        shape.channels = 1;
    if (!reserve_total(worker, 0, shape, rows, total, err))
        return false;
    return earlier < 0 ? worker->queue->api->clear(worker->queue, gi_view_block(total, 0), err)
                       : gi_band_fetch(worker, earlier, 0, GI_STAGING_RESULT, total, err);
}

/* The total goes back and forth between two buffers, as no launch may write what it reads. */
bool gi_fold_band(struct gi_worker *worker, struct gi_rows rows, void *unused, struct gi_error *err)
{
    (void)unused;
    const struct gi_job *job = worker->job;
    const struct gi_node *node = gi_worker_node(worker);
    struct gi_view total, frame, next;
    if (!starting_total(worker, rows, &total, err))
        return false;
    for (int i = 0; i < job->frame_count; i++) {
        struct gi_call call = { .args = node->args, .in_count = 2 };
        if (!gi_band_compute(worker, i, rows, NULL, &frame, err) ||
            !reserve_total(worker, (i + 1) % 2, gi_job_shape(worker->plan, job), rows, &next,
                           err) ||
            !gi_band_launch(worker, node->kernel, call,
                            (const struct gi_view *[]){ &total, &frame }, &next, err))
            return false;
        total = next;
    }
    return gi_band_store(worker, &total, err);
}

bool gi_gather_frame(struct gi_worker *worker, int member, const struct gi_view *place,
                     struct gi_error *err)
{
    const struct gi_plan *plan = worker->plan;
    const struct gi_node *series = &plan->graph.nodes[gi_stage_last(worker->stage)->node];
    struct gi_shape shape = gi_node_frame(series, gi_job_input(plan, worker->job, member))->shape;
    bool fits = shape.channels == place->channels && shape.width == place->plane.width;
    struct gi_view band;
    if (!gi_band_compute(worker, member, place->plane.rows, fits ? place : NULL, &band, err))
        return false;
    if (band.plane.data == place->plane.data)
        return true;
    band.plane.data = (float *)band.plane.data + place->first_column;
    band.row_bytes = place->row_bytes;
    return gi_copy_view(worker->queue, GI_WITHIN_DEVICE, place, &band, err);
}

bool gi_gather_band(struct gi_worker *worker, struct gi_rows rows, void *unused,
                    struct gi_error *err)
{
    (void)unused;
    const struct gi_node *node = gi_worker_node(worker);
    struct gi_shape shape = gi_job_shape(worker->plan, worker->job);
    int depth = worker->job->frame_count, frame_rows = gi_gathered_rows(rows.count);
    struct gi_view all, result;
    struct gi_call call = {
        .args = node->args, .in_count = 1, .depth = depth, .frame_rows = frame_rows
    };
    if (!gi_band_reserve(worker, GI_SLOT_TOTALS, node, shape,
                         (struct gi_rows){ rows.first, depth * frame_rows }, 0, &all, err))
        return false;
    for (int member = 0; member < depth; member++) {
        struct gi_view place = gi_gathered_view(&all, member, rows);
        if (!gi_gather_frame(worker, member, &place, err))
            return false;
    }
    return reserve_total(worker, 1, shape, rows, &result, err) &&
           gi_band_temp(worker, node->kernel, (struct gi_size){ shape.width, depth }, rows.count,
                        &call, err) &&
           gi_band_launch(worker, node->kernel, call, (const struct gi_view *[]){ &all }, &result,
                          err) &&
           gi_band_store(worker, &result, err);
}

/* Carries one band through a stage's items. */
#include "core/run/worker.h"

bool gi_band_reserve(struct gi_worker *worker, int slot, const struct gi_node *node,
                     struct gi_shape shape, struct gi_rows rows, int capacity, struct gi_view *view,
                     struct gi_error *err)
{
    capacity = GI_MAX(GI_MIN(capacity, shape.height), rows.count);
    struct gi_block block = { .row_bytes = gi_node_row_bytes(node, shape.width),
                              .rows = (size_t)capacity * (size_t)shape.channels };
    if (!worker->lane->api->reserve(worker->lane, slot, &block, err))
        return false;
    *view = gi_view_of(block, shape, rows, capacity);
    return true;
}

bool gi_band_launch(struct gi_worker *worker, const struct gi_kernel *kernel, struct gi_call call,
                    const struct gi_view *const *in, const struct gi_view *out,
                    struct gi_error *err)
{
    for (call.channel = 0; call.channel < out->channels; call.channel++) {
        for (int i = 0; i < call.in_count; i++)
            call.in[i] = gi_view_plane(in[i], call.channel);
        call.out = gi_view_plane(out, call.channel);
        if (!worker->lane->api->launch(worker->lane, kernel, &call, err))
            return false;
    }
    return true;
}

static bool reserve_temp(struct gi_worker *worker, int at, const struct gi_plane *in,
                         struct gi_plane *temp, struct gi_error *err)
{
    const struct gi_item *item = &worker->stage->items[at];
    if (!item->kernel->temp_size)
        return true;
    struct gi_size size =
        item->kernel->temp_size(item->args, (struct gi_size){ in->width, in->height },
                                worker->needs[at].count, !worker->lane->on_host);
    struct gi_block block = { .row_bytes = (size_t)size.width * sizeof(float),
                              .rows = (size_t)size.height };
    if (block.row_bytes * block.rows == 0)
        return true;
    if (!worker->lane->api->reserve(worker->lane, GI_SLOT_TEMP, &block, err))
        return false;
    *temp = (struct gi_plane){ block.data,  block.pitch,        size.width,
                               size.height, { 0, size.height }, 0 };
    return true;
}

static bool run_kernel(struct gi_worker *worker, int at, int position, struct gi_error *err)
{
    const struct gi_item *item = &worker->stage->items[at];
    const struct gi_view *in[GI_MAX_INPUTS];
    for (int i = 0; i < GI_MAX_INPUTS; i++)
        in[i] = &worker->views[item->in[i]];
    struct gi_call call = { .args = item->args,
                            .in_count = item->in_count,
                            .index =
                                worker->plan->graph.nodes[item->node].is_series ? position : 0 };
    return reserve_temp(worker, at, &worker->views[item->in[0]].plane, &call.temp, err) &&
           gi_band_launch(worker, item->kernel, call, in, &worker->views[at], err);
}

static bool fetch_item(struct gi_worker *worker, int at, int position, struct gi_error *err)
{
    const struct gi_job *job = worker->job;
    const struct gi_stage *stage = worker->stage;
    int port = stage->items[at].port, need = (position - job->position) * stage->fetch_count + port;
    return gi_band_fetch(worker, worker->plan->jobs.needs[job->first_need + (size_t)need],
                         GI_STAGING_LEAVES + stage->read_count + port, &worker->views[at], err);
}

static bool compute_item(struct gi_worker *worker, int at, int position,
                         const struct gi_view *place, struct gi_error *err)
{
    const struct gi_item *item = &worker->stage->items[at];
    const struct gi_node *node = &worker->plan->graph.nodes[item->node];
    struct gi_view *view = &worker->views[at];
    if (place)
        *view = *place;
    else if (!gi_band_reserve(worker, GI_SLOT_ITEMS + item->buffer, node,
                              gi_node_frame(node, position)->shape, worker->needs[at],
                              worker->stage_bands->item_rows[at], view, err))
        return false;
    if (item->kind == GI_ITEM_READ)
        return gi_band_read(worker, item, position, view, err);
    return item->kind == GI_ITEM_FETCH ? fetch_item(worker, at, position, err)
                                       : run_kernel(worker, at, position, err);
}

bool gi_band_compute(struct gi_worker *worker, int position, struct gi_rows rows,
                     const struct gi_view *place, struct gi_view *result, struct gi_error *err)
{
    int last = worker->stage->item_count - 1;
    /* The band before may still be leaving the staging buffers. */
    if (!worker->lane->api->finish(worker->lane, err))
        return false;
    gi_stage_needs(&worker->plan->graph, worker->stage, position, rows, worker->needs);
    for (int at = 0; at <= last; at++)
        if (!compute_item(worker, at, position, at == last ? place : NULL, err))
            return false;
    *result = worker->views[last];
    return true;
}

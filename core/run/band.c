/* Carries one band through a stage's items. */
#include "core/run/worker.h"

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

/* Of the inputs' channels laid end to end, the one that the kernel takes for this of its own. */
static struct gi_plane joined_plane(const struct gi_kernel *kernel, const struct gi_call *call,
                                    const struct gi_view *const *in)
{
    int count = 0;
    for (int i = 0; i < call->in_count; i++)
        count += in[i]->channels;
    struct gi_span taken;
    kernel->channels(call->args, count, &taken);
    int channel = taken.first + call->channel;
    for (; channel >= (*in)->channels; in++)
        channel -= (*in)->channels;
    return gi_view_plane(*in, channel);
}

static bool launch_channel(struct gi_worker *worker, const struct gi_kernel *kernel,
                           struct gi_call *call, const struct gi_view *const *in,
                           const struct gi_view *out, struct gi_error *err)
{
    for (int i = 0; i < call->in_count; i++)
        call->in[i] = gi_view_plane(in[i], call->channel);
    call->out = gi_view_plane(out, call->channel);
    call->first_column = in[0]->first_column;
    if (!kernel->channels)
        return worker->queue->api->launch(worker->queue, kernel, call, err);
    struct gi_call routed = *call;
    routed.in[0] = joined_plane(kernel, call, in);
    routed.in_count = 1;
    return worker->queue->api->launch(worker->queue, kernel, &routed, err);
}

bool gi_band_launch(struct gi_worker *worker, const struct gi_kernel *kernel, struct gi_call call,
                    const struct gi_view *const *in, const struct gi_view *out,
                    struct gi_error *err)
{
    for (call.channel = 0; call.channel < out->channels; call.channel++)
        if (!launch_channel(worker, kernel, &call, in, out, err))
            return false;
    return true;
}

bool gi_band_temp(struct gi_worker *worker, const struct gi_kernel *kernel, struct gi_size in,
                  int out_rows, struct gi_call *call, struct gi_error *err)
{
    if (!kernel->temp_size)
        return true;
    struct gi_size size = kernel->temp_size(call->args, in, out_rows, !worker->queue->on_host);
    struct gi_block block = { .row_bytes = (size_t)size.width * sizeof(float),
                              .rows = (size_t)size.height };
    if (block.row_bytes * block.rows == 0)
        return true;
    if (!worker->queue->api->reserve(worker->queue, GI_SLOT_TEMP, &block, err))
        return false;
    call->temp = (struct gi_plane){ block.data,  block.pitch,        size.width,
                                    size.height, { 0, size.height }, 0 };
    return true;
}

/* The program, with this frame's and channel's statistics among its constants. */
static struct gi_program with_statistics(const struct gi_worker *worker,
                                         const struct gi_fused *fused, int member, int channel)
{
    struct gi_program program = fused->program;
    int position = gi_job_input(worker->plan, worker->job, member);
    for (int i = 0; i < program.constant_count; i++) {
        if (fused->measures[i] == GI_NO_VALUE)
            continue;
        const struct gi_instruction *instruction =
            &worker->stage->instructions[fused->measure_instructions[i]];
        int channels =
            gi_node_frame(&worker->plan->graph.nodes[instruction->node], position)->shape.channels;
        program.constants[i] = (float)gi_worker_need(worker, member, instruction->port)
                                   ->numbers[channels > 1 ? channel : 0];
    }
    return program;
}

static bool run_kernel(struct gi_worker *worker, int at, int member, struct gi_error *err)
{
    const struct gi_instruction *instruction = &worker->stage->instructions[at];
    const struct gi_view *in[GI_MAX_INPUTS];
    const struct gi_view out = gi_view_rows(worker->views[at], worker->fresh[at]);
    for (int i = 0; i < GI_MAX_INPUTS; i++)
        in[i] = &worker->views[instruction->in[i]];
    struct gi_call call = { .args = instruction->args, .in_count = instruction->in_count };
    if (worker->plan->graph.nodes[instruction->node].is_series)
        call.index = gi_job_input(worker->plan, worker->job, member);
    if (!gi_band_temp(worker, instruction->kernel,
                      (struct gi_size){ in[0]->plane.width, in[0]->plane.height },
                      worker->fresh[at].count, &call, err))
        return false;
    struct gi_program program;
    if (instruction == gi_stage_last(worker->stage) && out.channels == 1)
        call.is_finite = &worker->result_is_finite;
    for (; call.channel < out.channels; call.channel++) {
        if (instruction->fused) {
            program = with_statistics(worker, instruction->fused, member, call.channel);
            for (int i = 0; i < instruction->in_count; i++)
                program.uint16_inputs |= (unsigned)in[i]->holds_uint16 << i;
            call.args = &program;
        }
        if (!launch_channel(worker, instruction->kernel, &call, in, &out, err))
            return false;
    }
    return true;
}

static bool reserve_instruction(struct gi_worker *worker, int at, int position,
                                struct gi_error *err)
{
    const struct gi_instruction *instruction = &worker->stage->instructions[at];
    const struct gi_node *node = &worker->plan->graph.nodes[instruction->node];
    const struct gi_frame *frame = gi_node_frame(node, position);
    struct gi_span columns =
        gi_instruction_columns(worker->stage, instruction, frame->shape, worker->fresh);
    if (instruction->kind == GI_READ)
        columns = gi_reader_columns(gi_frame_page(&worker->plan->inputs, frame), columns);
    struct gi_shape shape = { columns.count, frame->shape.height, frame->shape.channels };
    bool ok =
        gi_band_reserve(worker, GI_SLOT_BANDS + instruction->buffer, node, shape, worker->needs[at],
                        worker->stage_bands->instruction_rows[at], &worker->views[at], err);
    worker->views[at].first_column = columns.first;
    return ok;
}

static bool place_weights(struct gi_queue *queue, const struct gi_node *node,
                          const struct gi_view *view, struct gi_error *err)
{
    struct gi_block to = gi_view_block(view, 0);
    struct gi_block from = { (void *)node->args, to.row_bytes, to.row_bytes, to.rows };
    return queue->api->copy(queue, GI_TO_DEVICE, to, from, err);
}

static bool run_instruction(struct gi_worker *worker, int at, int member,
                            const struct gi_view *place, struct gi_error *err)
{
    const struct gi_instruction *instruction = &worker->stage->instructions[at];
    struct gi_view *view = &worker->views[at];
    int position = gi_job_input(worker->plan, worker->job, member);
    if (instruction->kind == GI_FETCH_NUMBERS)
        return true;
    if (place)
        *view = *place;
    else if (!reserve_instruction(worker, at, position, err))
        return false;
    if (instruction->kind == GI_READ)
        return gi_band_read(worker, instruction, position, view, err);
    if (instruction->kind == GI_WEIGHTS)
        return place_weights(worker->queue, &worker->plan->graph.nodes[instruction->node], view,
                             err);
    if (instruction->kind == GI_KERNEL)
        return run_kernel(worker, at, member, err) &&
               gi_overlap_trade(&worker->state.overlaps[at], &worker->state.held[at],
                                worker->fresh[at].first, view, worker->stage_bands->overlap_rows,
                                err);
    return gi_band_fetch(worker, gi_worker_needed_job(worker, member, instruction->port),
                         GI_STAGING_LEAVES + worker->stage->read_count + instruction->port, view,
                         err);
}

bool gi_band_compute(struct gi_worker *worker, int member, struct gi_rows rows,
                     const struct gi_view *place, struct gi_view *result, struct gi_error *err)
{
    int last = worker->stage->instruction_count - 1;
    /* The band before may still be leaving the staging buffers. */
    if (!worker->queue->api->finish(worker->queue, err))
        return false;
    gi_stage_needs_beyond(&worker->plan->graph, worker->stage,
                          gi_job_input(worker->plan, worker->job, member), rows, worker->state.held,
                          worker->needs, worker->fresh);
    worker->result_is_finite = false;
    for (int at = 0; at <= last; at++)
        if (!run_instruction(worker, at, member, at == last ? place : NULL, err))
            return false;
    *result = worker->views[last];
    return true;
}

#include "core/run/band.h"

#include "core/run/source.h"

/* The program, with this frame's and channel's statistics among its constants. */
static struct gi_program with_statistics(const struct gi_worker *worker,
                                         const struct gi_fused *fused, int member, int channel)
{
    struct gi_program program = fused->program;
    for (int i = 0; i < program.constant_count; i++) {
        const struct gi_node *field = fused->fields[i];
        if (field)
            program.constants[i] =
                (float)field
                    ->numbers[field->is_series ? gi_job_input(worker->plan, worker->job, member)
                                               : 0];
        if (fused->measures[i] == GI_NO_VALUE)
            continue;
        const struct gi_instruction *instruction =
            &worker->stage->instructions[fused->measure_instructions[i]];
        const struct gi_records *records = gi_worker_records(worker, member, instruction);
        program.constants[i] = (float)*gi_record(records, records->count > 1 ? (size_t)channel : 0);
    }
    return program;
}

/* A kernel cannot be interrupted, so a slow one gets a few rows at a time. Like gi_each_band, this
 * fails without an error if the run is stopping. */
static bool launch_in_slices(struct gi_worker *worker, const struct gi_kernel *kernel,
                             struct gi_call *call, const struct gi_view *const *in,
                             const struct gi_view *out, struct gi_error *err)
{
    const double host_slice_ns = 2e8, device_speedup = 200;
    struct gi_queue *queue = worker->queue;
    struct gi_rows rows = out->plane.rows;
    double row_ns = kernel->cost ? kernel->cost(call->args) * out->plane.width : 0;
    double slice_ns = queue->on_host ? host_slice_ns : host_slice_ns * device_speedup;
    if (row_ns * rows.count <= slice_ns)
        return gi_launch_channel(worker, kernel, call, in, out, err);
    int step = (int)ceil(slice_ns / row_ns), end = rows.first + rows.count;
    call->is_finite = NULL;
    for (int y = rows.first; y < end; y += step) {
        struct gi_view slice = gi_view_rows(*out, (struct gi_rows){ y, GI_MIN(step, end - y) });
        if (gi_scheduler_is_stopping(worker->scheduler) ||
            !gi_launch_channel(worker, kernel, call, in, &slice, err) ||
            !queue->api->finish(queue, err))
            return false;
    }
    return true;
}

static bool run_kernel(struct gi_worker *worker, int at, int member, struct gi_error *err)
{
    const struct gi_instruction *instruction = &worker->stage->instructions[at];
    const struct gi_view *in[GI_MAX_INPUTS];
    const struct gi_view out = worker->views[at];
    for (int i = 0; i < GI_MAX_INPUTS; i++)
        in[i] = &worker->views[instruction->in[i]];
    struct gi_call call = { .args = instruction->args, .in_count = instruction->in_count };
    if (worker->plan->graph.nodes[instruction->node].is_series)
        call.index = gi_job_input(worker->plan, worker->job, member);
    if (!gi_band_temp(worker, instruction->kernel,
                      (struct gi_size){ in[0]->plane.width, in[0]->plane.height },
                      worker->needs[at].count, &call, err))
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
        if (!launch_in_slices(worker, instruction->kernel, &call, in, &out, err))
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
        gi_instruction_columns(worker->stage, instruction, frame->shape, worker->needs);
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
        return run_kernel(worker, at, member, err);
    return gi_band_fetch(worker, gi_worker_needed_job(worker, member, instruction->source),
                         gi_node_rank(&worker->plan->graph.nodes[instruction->node], position),
                         GI_STAGING_SOURCES + worker->stage->read_count + instruction->source, view,
                         err);
}

bool gi_band_compute(struct gi_worker *worker, int member, struct gi_rows rows,
                     const struct gi_view *place, struct gi_view *result, struct gi_error *err)
{
    int last = worker->stage->instruction_count - 1;
    /* The previous band may still be uploading from the staging buffers. */
    if (!worker->queue->api->finish(worker->queue, err))
        return false;
    gi_stage_needs(&worker->plan->graph, worker->stage,
                   gi_job_input(worker->plan, worker->job, member), rows, worker->needs);
    worker->result_is_finite = false;
    for (int at = 0; at <= last; at++)
        if (!run_instruction(worker, at, member, at == last ? place : NULL, err))
            return false;
    *result = worker->views[last];
    return true;
}

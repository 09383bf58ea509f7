#include "core/run/sinks/frame_op.h"

#include "core/backend/frame_runner.h"
#include "core/graph/frame_ops.h"
#include "core/graph/lineage.h"
#include "core/run/band.h"
#include "core/run/source.h"

struct run {
    struct gi_frame_runner runner;
    struct gi_frame_call plain; /* the runner's own functions, some of which are wrapped here */
    struct gi_arena arena;
    struct gi_worker *worker;
    const struct gi_node *node;
    struct gi_frame_shapes shapes;
    int result_count;
    void *work;
    /* An input, or the result, that is not used where it is stored gets room in the arena. */
    struct gi_image *in[GI_MAX_INPUTS], *out;
    bool in_arena[GI_MAX_INPUTS], out_arena;
};

static struct gi_image image_of(const struct gi_view *view)
{
    return (struct gi_image){ view->plane, view->channel_stride, view->channels, NULL };
}

static struct gi_view view_of(const struct gi_image *image, struct gi_rows rows)
{
    struct gi_view whole = { .plane = image->plane,
                             .channel_stride = image->channel_stride,
                             .row_bytes = (size_t)image->plane.width * sizeof(float),
                             .channels = image->channels };
    return gi_view_rows(whole, rows);
}

static const struct gi_node *input_node(const struct run *run, int input)
{
    return &run->worker->plan->graph.nodes[run->node->in[input]];
}

/* Where one frame of an input is stored. */
struct origin {
    int job, rank;
};

static struct origin origin_of(const struct run *run, int input, int frame)
{
    const struct gi_worker *worker = run->worker;
    if (input == 0)
        return (struct origin){ gi_worker_needed_job(worker, frame, 0),
                                gi_node_rank(input_node(run, 0),
                                             gi_job_input(worker->plan, worker->job, frame)) };
    return (struct origin){ gi_worker_needed_job(worker, worker->job->frame_count, input - 1),
                            gi_node_rank(input_node(run, input), worker->job->position) + frame };
}

/* Points to the input's records, or to its frames if they can be used where they are stored. */
static bool find_input(struct run *run, int input, struct gi_error *err)
{
    struct gi_worker *worker = run->worker;
    const struct gi_frame_op *op = run->node->frame_op;
    int depth = run->shapes.depth[input];
    struct gi_image *images = run->in[input] = GI_NEW(struct gi_image, (size_t)depth);
    bool has_records = input_node(run, input)->kind == GI_NODE_MEASURE;
    if (input == 0 && !has_records) {
        bool needs_equal_distances =
            depth > 1 && (op->use == GI_GROUP_TO_ONE || op->use == GI_GROUP_TO_EACH);
        if (op->streams)
            return true;
        run->in_arena[0] = needs_equal_distances || gi_stage_last(worker->stage)->kind != GI_FETCH;
    }
    for (int frame = 0; frame < depth && !run->in_arena[input]; frame++) {
        struct origin origin = origin_of(run, input, frame);
        struct gi_view whole;
        if (has_records) {
            images[frame].records =
                &gi_scheduler_result(worker->scheduler, origin.job)->records[origin.rank];
            continue;
        }
        if (!gi_stored_frame(worker, origin.job, origin.rank, &whole, err))
            return false;
        images[frame] = image_of(&whole);
        run->in_arena[input] = !whole.plane.data;
    }
    return true;
}

static void find_result(struct run *run)
{
    struct gi_worker *worker = run->worker;
    struct gi_result *result = gi_worker_result(worker);
    const struct gi_frame_op *op = run->node->frame_op;
    if (op->columns) {
        result->records = GI_NEW(struct gi_records, (size_t)run->result_count);
        for (int i = 0; i < run->result_count; i++)
            result->records[i].column_count = op->columns(run->node->args).count;
        return;
    }
    run->out = GI_NEW(struct gi_image, (size_t)run->result_count);
    run->out_arena = !worker->queue->on_host || !result->store->whole.plane.data;
    for (int i = 0; i < run->result_count && !run->out_arena; i++) {
        struct gi_view frame =
            gi_view_part(result->store->whole, i, gi_job_shape(worker->plan, worker->job).channels);
        run->out[i] = image_of(&frame);
    }
}

static void request_memory(struct run *run)
{
    const struct gi_frame_op *op = run->node->frame_op;
    for (int i = 0; i < run->shapes.in_count; i++)
        if (run->in_arena[i])
            gi_arena_images(&run->arena, run->shapes.in[i], run->shapes.depth[i], run->in[i]);
    if (run->out_arena)
        gi_arena_images(&run->arena, gi_job_shape(run->worker->plan, run->worker->job),
                        run->result_count, run->out);
    memset(run->work, 0, op->work_size);
    if (op->prepare)
        op->prepare(run->node->args, &run->shapes, &run->arena.scratch, run->work);
}

/* With fewer jobs than workers, each run gets the threads that would be idle. */
static int count_threads(const struct gi_worker *worker)
{
    int at_once =
        GI_MIN(worker->plan->jobs.stage_counts[worker->job->stage], worker->bands->frame_workers);
    return gi_frame_op_holds_frames(gi_worker_node(worker)->frame_op)
               ? GI_MAX(worker->plan->settings->threads / at_once, 1)
               : 1;
}

static bool open_arena(struct run *run, struct gi_error *err)
{
    const struct gi_stage *stage = run->worker->stage;
    struct gi_arena_slots slots = { GI_SLOT_ARENA, GI_SLOT_BANDS + stage->buffer_count,
                                    GI_STAGING_ARENA,
                                    GI_STAGING_SOURCES + stage->read_count + stage->fetch_count };
    run->arena = gi_arena_counter(!run->worker->queue->on_host, count_threads(run->worker));
    request_memory(run);
    if (!gi_arena_open(&run->arena, run->worker->queue, slots, err))
        return false;
    request_memory(run);
    return !run->arena.failed;
}

/* One frame on its way into or out of the arena. */
struct moving {
    const struct run *run;
    const struct gi_image *image;
    int input, frame;
};

static bool fill_band(struct gi_worker *worker, struct gi_rows rows, void *context,
                      struct gi_error *err)
{
    const struct moving *moving = context;
    struct gi_view place = view_of(moving->image, rows), band = place;
    bool ok;
    if (moving->input == 0) {
        ok = gi_band_compute(worker, moving->frame, rows, &place, &band, err);
    } else {
        struct origin origin = origin_of(moving->run, moving->input, moving->frame);
        ok = worker->queue->api->finish(worker->queue, err) &&
             gi_band_fetch(worker, origin.job, origin.rank, GI_STAGING_RESULT, &band, err);
    }
    return ok && (band.plane.data == place.plane.data ||
                  gi_copy_view(worker->queue, GI_WITHIN_DEVICE, &place, &band, err));
}

static bool store_band(struct gi_worker *worker, struct gi_rows rows, void *context,
                       struct gi_error *err)
{
    const struct moving *moving = context;
    struct gi_view band = view_of(moving->image, rows), host;
    struct gi_store store =
        gi_store_part(gi_worker_result(worker)->store, moving->frame, band.channels);
    return gi_download_view(worker->queue, &band, &host, err) &&
           gi_store_write(&worker->scheduler->stores, &store, &host, err);
}

static bool fill_inputs(const struct run *run, struct gi_error *err)
{
    for (int i = 0; i < run->shapes.in_count; i++)
        for (int frame = 0; frame < run->shapes.depth[i] && run->in_arena[i]; frame++)
            if (!gi_each_band(run->worker, run->in[i][frame].plane.rows, fill_band,
                              &(struct moving){ run, &run->in[i][frame], i, frame }, err))
                return false;
    return true;
}

static bool store_results(const struct run *run, struct gi_error *err)
{
    for (int i = 0; i < run->result_count && run->out_arena; i++)
        if (!gi_each_band(run->worker, run->out[i].plane.rows, store_band,
                          &(struct moving){ .run = run, .image = &run->out[i], .frame = i }, err))
            return false;
    return true;
}

struct visiting {
    struct gi_frame_runner *runner;
    gi_band_visitor *visit;
    void *context;
};

static bool visit_band(struct gi_worker *worker, struct gi_rows rows, void *context,
                       struct gi_error *err)
{
    const struct visiting *visiting = context;
    struct gi_view band;
    if (!gi_band_compute(worker, 0, rows, NULL, &band, err))
        return false;
    struct gi_image image = image_of(&band);
    visiting->visit(&visiting->runner->call, &image, visiting->context);
    return !visiting->runner->failed;
}

static bool each_band(struct gi_frame_call *call, gi_band_visitor *visit, void *context)
{
    struct run *run = (struct run *)call;
    if (!run->runner.failed)
        run->runner.failed =
            !gi_each_band(run->worker, (struct gi_rows){ 0, run->shapes.in[0].height }, visit_band,
                          &(struct visiting){ &run->runner, visit, context }, run->arena.err);
    return call->wait(call);
}

static double *add_records(struct gi_frame_call *call, int result, size_t count)
{
    struct run *run = (struct run *)call;
    uint64_t planned = run->arena.scratch.record_bytes;
    uint64_t bytes = count * (size_t)run->runner.records[result].column_count * sizeof(double);
    if (planned == 0 || bytes <= planned || run->result_count > 1)
        return run->plain.add_records(call, result, count);
    double *values = gi_scheduler_store_records(
        run->worker->scheduler, gi_worker_result(run->worker), count, run->arena.err);
    run->runner.failed |= !values;
    return values;
}

static bool wait(struct gi_frame_call *call)
{
    struct run *run = (struct run *)call;
    if (run->runner.records)
        gi_evict_records(run->runner.records);
    return run->plain.wait(call);
}

static bool is_stopping(struct gi_frame_runner *runner)
{
    return gi_scheduler_is_stopping(((struct run *)runner)->worker->scheduler);
}

static bool run_op(struct run *run, struct gi_error *err)
{
    struct gi_worker *worker = run->worker;
    const struct gi_plan *plan = worker->plan;
    struct gi_frame_call *call = &run->runner.call;
    gi_frame_runner_init(&run->runner, &run->arena);
    run->runner.records = gi_worker_result(worker)->records;
    run->runner.is_stopping = is_stopping;
    call->args = run->node->args;
    call->work = run->work;
    call->shapes = run->shapes;
    for (int i = 0; i < run->shapes.in_count; i++)
        call->in[i] = run->in[i];
    call->out = run->out;
    run->plain = *call;
    call->each_band = each_band;
    call->add_records = add_records;
    call->wait = wait;
    struct gi_point pixel = gi_frame_pixel_size(
        &plan->graph, gi_node_frame(input_node(run, 0), gi_job_input(plan, worker->job, 0)));
    call->pixel_width = pixel.x;
    call->pixel_height = pixel.y;

    bool ok = gi_frame_runner_run(&run->runner, run->node->frame_op);
    gi_worker_result(worker)->warning = run->runner.warning;
    if (run->runner.refused) {
        const struct gi_frame *frame = gi_node_frame(run->node, worker->job->position);
        char *label = gi_frame_label(&plan->inputs, frame);
        worker->failed_file = plan->inputs.files[frame->file].image.path;
        gi_error_prefix(err, "%s:", label);
        gi_step_blame(plan->pipeline, &plan->pipeline->steps[run->node->step], NULL, err);
        free(label);
    }
    return ok;
}

bool gi_run_frame_op(struct gi_worker *worker, struct gi_error *err)
{
    const struct gi_node *node = gi_worker_node(worker);
    struct run run = { .worker = worker,
                       .node = node,
                       .shapes =
                           gi_frame_op_shapes(&worker->plan->graph, node, worker->job->position),
                       .result_count = gi_node_results(node, worker->job->position),
                       .work = gi_alloc(1, GI_MAX(node->frame_op->work_size, 1)) };
    bool ok = true;
    for (int i = 0; i < node->in_count && ok; i++)
        ok = find_input(&run, i, err);
    find_result(&run);
    ok = ok && open_arena(&run, err) && fill_inputs(&run, err) && run_op(&run, err) &&
         store_results(&run, err);
    for (int i = 0; i < node->in_count; i++)
        free(run.in[i]);
    free(run.out);
    free(run.work);
    return ok;
}

#include "core/run/source.h"

#include "core/run/launch.h"
#include "kernels/samples/unpack.h"

static void close_cursor(struct gi_read_cursor *cursor)
{
    gi_reader_close(cursor->reader);
    cursor->reader = NULL;
}

static bool open_cursor(struct gi_worker *worker, struct gi_read_cursor *cursor,
                        const struct gi_frame *frame, struct gi_error *err)
{
    if (cursor->file != frame->file)
        close_cursor(cursor);
    if (cursor->file != frame->file || cursor->page != frame->page)
        cursor->held.count = 0;
    cursor->file = frame->file;
    cursor->page = frame->page;
    if (!cursor->reader)
        cursor->reader = gi_reader_open(&worker->plan->inputs.files[frame->file].image, err);
    return cursor->reader != NULL;
}

/* Moves up the rows that the previous band also needed, so that files are read strictly forward.
 * Returns how many. */
static int carry_over(struct gi_read_cursor *cursor, struct gi_rows rows, size_t row_bytes)
{
    int skipped = rows.first - cursor->held.first;
    if (skipped < 0 || skipped >= cursor->held.count)
        return 0;
    int count = GI_MIN(cursor->held.count - skipped, rows.count);
    memmove(cursor->samples, (char *)cursor->samples + (size_t)skipped * row_bytes,
            (size_t)count * row_bytes);
    return count;
}

static bool fill_cursor(struct gi_worker *worker, const struct gi_instruction *instruction,
                        const struct gi_frame *frame, struct gi_rows rows, struct gi_span columns,
                        size_t row_bytes, struct gi_error *err)
{
    struct gi_read_cursor *cursor = &worker->cursors[instruction->source];
    int planned = worker->stage_bands->instruction_rows[instruction - worker->stage->instructions];
    size_t bytes = row_bytes * (size_t)GI_MAX(GI_MIN(planned, frame->shape.height), rows.count);
    if (bytes > cursor->capacity) {
        cursor->held.count = 0;
        cursor->capacity = bytes;
        cursor->samples = worker->queue->api->staging(
            worker->queue, GI_STAGING_SOURCES + instruction->source, bytes, err);
    }
    if (!cursor->samples || !open_cursor(worker, cursor, frame, err))
        return false;
    struct gi_reading reading = gi_frame_reading(&worker->plan->inputs, frame);
    struct gi_rows piece;
    for (int done = carry_over(cursor, rows, row_bytes); done < rows.count; done += piece.count) {
        piece = gi_rows_piece(rows, rows.first + done, frame->shape.height);
        if (!gi_read_with_holes(cursor->reader, frame->page, &reading, piece, columns,
                                (char *)cursor->samples + (size_t)done * row_bytes, err))
            return false;
        worker->bytes += (size_t)piece.count * row_bytes;
    }
    cursor->held = rows;
    if (instruction->source >= GI_OPEN_READERS)
        close_cursor(cursor);
    return true;
}

static struct gi_unpack_args unpack_args(const struct gi_inputs *inputs, const struct gi_node *node,
                                         const struct gi_frame *frame)
{
    const struct gi_page *page = gi_frame_page(inputs, frame);
    int picked = gi_frame_picked_channel(inputs, frame);
    struct gi_reading reading = gi_frame_reading(inputs, frame);
    return (struct gi_unpack_args){ .type = reading.type,
                                    .channels = page->shape.channels,
                                    .first_channel = GI_MAX(picked, 0),
                                    .nodata = reading.nodata,
                                    .f64 = node->f64,
                                    .exact = node->f64 && node->is_copied,
                                    .scales = reading.scales };
}

/* Samples cross the bus in their stored type. */
static bool upload_samples(struct gi_queue *queue, struct gi_block *samples, size_t capacity,
                           struct gi_error *err)
{
    size_t bytes = samples->row_bytes * samples->rows;
    struct gi_block from = { samples->data, bytes, bytes, 1 },
                    to = { .row_bytes = capacity, .rows = 1 };
    if (!queue->api->reserve(queue, GI_SLOT_SAMPLES, &to, err))
        return false;
    samples->data = to.data;
    return queue->api->copy(queue, GI_TO_DEVICE, to, from, err);
}

/* The warning names only the first file whose integers were rounded, so later files are not
 * checked. */
static bool unpack(struct gi_worker *worker, const struct gi_input *input,
                   const struct gi_unpack_args *args, const struct gi_view *packed,
                   const struct gi_view *view, struct gi_error *err)
{
    struct gi_queue *queue = worker->queue;
    const struct gi_kernel *kernel = args->f64 ? &gi_unpack_f64_kernel : &gi_unpack_kernel;
    struct gi_call call = { .args = args, .in_count = 1 };
    if (!gi_unpack_may_round(args->type) ||
        (worker->first_rounded && worker->first_rounded <= input))
        return gi_band_launch(worker, kernel, call, &packed, view, err);

    struct gi_block rounded = { .row_bytes = sizeof(uint64_t), .rows = 1 };
    if (!queue->api->reserve(queue, GI_SLOT_ROUNDED, &rounded, err) ||
        !queue->api->clear(queue, rounded, err))
        return false;
    call.counts = rounded.data;
    if (!gi_band_launch(worker, kernel, call, &packed, view, err) ||
        !gi_download(queue, GI_STAGING_ROUNDED, &rounded, err) || !queue->api->finish(queue, err))
        return false;
    if (*(const uint64_t *)rounded.data > 0)
        worker->first_rounded = input;
    return true;
}

bool gi_band_read_samples(struct gi_worker *worker, const struct gi_instruction *instruction,
                          int position, struct gi_rows rows, struct gi_span columns,
                          struct gi_block *samples, struct gi_error *err)
{
    const struct gi_frame *frame =
        gi_node_frame(&worker->plan->graph.nodes[instruction->node], position);
    struct gi_reading reading = gi_frame_reading(&worker->plan->inputs, frame);
    size_t row_bytes =
        gi_reading_row_bytes(&reading, gi_frame_page(&worker->plan->inputs, frame), columns.count);
    gi_worker_enter(worker, GI_PHASE_READ);
    if (!fill_cursor(worker, instruction, frame, rows, columns, row_bytes, err)) {
        worker->failed_file = worker->plan->inputs.files[frame->file].image.path;
        return false;
    }
    gi_worker_enter(worker, GI_PHASE_COMPUTE);
    *samples = (struct gi_block){ worker->cursors[instruction->source].samples, row_bytes,
                                  row_bytes, (size_t)rows.count };
    return true;
}

bool gi_band_read(struct gi_worker *worker, const struct gi_instruction *instruction, int position,
                  struct gi_view *view, struct gi_error *err)
{
    const struct gi_node *node = &worker->plan->graph.nodes[instruction->node];
    const struct gi_frame *frame = gi_node_frame(node, position);
    const struct gi_read_cursor *cursor = &worker->cursors[instruction->source];
    struct gi_queue *queue = worker->queue;
    struct gi_rows rows = view->plane.rows;
    struct gi_span columns = { view->first_column, view->plane.width };
    struct gi_block samples;
    if (!gi_band_read_samples(worker, instruction, position, rows, columns, &samples, err))
        return false;

    struct gi_unpack_args args = unpack_args(&worker->plan->inputs, node, frame);
    bool is_plain = args.channels == 1 && !args.nodata.matches && !args.scales;
    view->holds_uint16 =
        is_plain && queue->on_host && args.type == GI_UINT16 && instruction->feeds_only_formulas;
    if (view->holds_uint16 || (is_plain && args.type == (node->f64 ? GI_FLOAT64 : GI_FLOAT32))) {
        if (!queue->on_host)
            return queue->api->copy(queue, GI_TO_DEVICE, gi_view_block(view, 0), samples, err);
        view->plane.data = samples.data;
        view->plane.pitch = samples.pitch;
        return true;
    }
    if (!queue->on_host && !upload_samples(queue, &samples, cursor->capacity, err))
        return false;
    struct gi_view packed = gi_view_of(samples, gi_view_shape(view), rows, 0);
    return unpack(worker, &worker->plan->inputs.files[frame->file], &args, &packed, view, err);
}

bool gi_stored_frame(struct gi_worker *worker, int job, int rank, struct gi_view *whole,
                     struct gi_error *err)
{
    const struct gi_plan *plan = worker->plan;
    const struct gi_job *maker = &plan->jobs.all[job];
    struct gi_store *store = gi_scheduler_result(worker->scheduler, job)->store;
    const struct gi_node *node = &plan->graph.nodes[gi_job_stage(plan, maker)->result];
    bool is_master = maker->users > 1 && (!node->is_series || node->is_master);
    *whole = worker->queue->on_host ? store->whole : (struct gi_view){ 0 };
    if (!worker->queue->on_host && is_master && !gi_gpu_cache(worker->gpu, store, whole, err))
        return false;
    *whole = gi_view_part(*whole, rank, gi_job_shape(plan, maker).channels);
    return true;
}

bool gi_band_fetch(struct gi_worker *worker, int job, int rank, int staging, struct gi_view *view,
                   struct gi_error *err)
{
    const struct gi_stores *stores = &worker->scheduler->stores;
    struct gi_queue *queue = worker->queue;
    struct gi_rows rows = view->plane.rows;
    struct gi_view whole, staged;
    if (!gi_stored_frame(worker, job, rank, &whole, err))
        return false;
    if (whole.plane.data && rows.first >= 0 && rows.first + rows.count <= whole.plane.height) {
        *view = gi_view_rows(whole, rows);
        return true;
    }
    struct gi_store store =
        gi_store_part(gi_scheduler_result(worker->scheduler, job)->store, rank, whole.channels);
    if (queue->on_host)
        return gi_store_read(stores, &store, view, err);
    return gi_stage_view(queue, staging, view, &staged, err) &&
           gi_store_read(stores, &store, &staged, err) &&
           gi_copy_view(queue, GI_TO_DEVICE, view, &staged, err);
}

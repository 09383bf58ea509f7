/* What each kind of stage does with its bands. */
#include "core/base/threads.h"
#include "core/run/worker.h"
#include "kernels/measure/select.h"
#include "kernels/samples/pack.h"

void gi_worker_enter(struct gi_worker *worker, enum gi_phase phase)
{
    double now = gi_seconds();
    worker->seconds[worker->phase] += now - worker->phase_start;
    worker->phase = phase;
    worker->phase_start = now;
}

static const struct gi_node *result_node(const struct gi_worker *worker)
{
    return &worker->plan->graph.nodes[worker->stage->result];
}

static struct gi_result *own_result(const struct gi_worker *worker)
{
    return gi_scheduler_result(worker->scheduler, (int)(worker->job - worker->plan->jobs.all));
}

static bool keep_band(struct gi_worker *worker, struct gi_rows rows, void *context,
                      struct gi_error *err)
{
    (void)context;
    const struct gi_view *whole = &own_result(worker)->store->whole;
    bool direct = worker->lane->on_host && whole->plane.data;
    struct gi_view place = direct ? gi_view_rows(*whole, rows) : *whole, band;
    return gi_band_compute(worker, worker->job->position, rows, direct ? &place : NULL, &band,
                           err) &&
           gi_band_keep(worker, &band, err);
}

static bool reserve_total(struct gi_worker *worker, int which, struct gi_shape shape,
                          struct gi_rows rows, struct gi_view *total, struct gi_error *err)
{
    return gi_band_reserve(worker, GI_SLOT_TOTALS + which, result_node(worker), shape, rows,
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
    return earlier < 0 ? worker->lane->api->clear(worker->lane, gi_view_block(total, 0), err)
                       : gi_band_fetch(worker, earlier, GI_STAGING_RESULT, total, err);
}

/* The total goes back and forth between two buffers, as no launch may write what it reads. */
static bool fold_band(struct gi_worker *worker, struct gi_rows rows, void *context,
                      struct gi_error *err)
{
    (void)context;
    const struct gi_job *job = worker->job;
    const struct gi_node *node = result_node(worker);
    struct gi_view total, frame, next;
    if (!starting_total(worker, rows, &total, err))
        return false;
    for (int i = 0; i < job->frame_count; i++) {
        struct gi_call call = { .args = node->args, .in_count = 2, .index = job->position + i };
        if (!gi_band_compute(worker, job->position + i, rows, NULL, &frame, err) ||
            !reserve_total(worker, (i + 1) % 2, gi_job_shape(worker->plan, job), rows, &next,
                           err) ||
            !gi_band_launch(worker, node->kernel, call,
                            (const struct gi_view *[]){ &total, &frame }, &next, err))
            return false;
        total = next;
    }
    return gi_band_keep(worker, &total, err);
}

static bool clear_counts(struct gi_lane *lane, size_t count, struct gi_block *counts,
                         struct gi_error *err)
{
    *counts = (struct gi_block){ .row_bytes = count * sizeof(uint64_t), .rows = 1 };
    return lane->api->reserve(lane, GI_SLOT_COUNTS, counts, err) &&
           lane->api->clear(lane, *counts, err);
}

bool gi_bring_home(struct gi_lane *lane, int staging, struct gi_block *block, struct gi_error *err)
{
    if (lane->on_host)
        return true;
    struct gi_block from = *block;
    block->pitch = from.row_bytes;
    block->data = lane->api->staging(lane, staging, from.row_bytes, err);
    return block->data && lane->api->copy(lane, GI_TO_HOST, *block, from, err);
}

static struct gi_pack_args pack_args(const struct gi_worker *worker)
{
    const struct gi_layout *layout = &worker->plan->outputs.all[worker->job->output].layout;
    const struct gi_save_args *save = worker->plan->pipeline->steps[worker->stage->sink->step].args;
    struct gi_nodata nodata = gi_nodata_for(layout->nodata, layout->type);
    struct gi_pack_args args = { .type = layout->type,
                                 .channels = gi_job_shape(worker->plan, worker->job).channels,
                                 .wide = result_node(worker)->wide,
                                 .has_nodata = layout->has_nodata && nodata.matches,
                                 .nodata = gi_nodata_value(nodata, layout->type),
                                 .min = gi_sample_traits[layout->type].min,
                                 .max = gi_sample_traits[layout->type].max,
                                 .stretch = save->range.kind != GI_RANGE_ABSENT,
                                 .low = save->range.low,
                                 .high = save->range.high };
    if (worker->job->extra >= 0) {
        const double *range = gi_scheduler_result(worker->scheduler, worker->job->extra)->numbers;
        args.low = range[0];
        args.high = range[1];
    }
    return args;
}

/* A band on its way from the lane to its file. */
struct parcel {
    struct gi_rows rows;
    struct gi_block samples, counts;
};

struct packing {
    struct gi_pack_args args;
    struct parcel waiting; /* of no rows if there is none */
    int turn;
};

static bool write_parcel(struct gi_worker *worker, struct parcel parcel, struct gi_error *err)
{
    if (parcel.rows.count == 0)
        return true;
    gi_worker_enter(worker, GI_PHASE_WRITE);
    bool ok = gi_saving_write(worker->saving, worker->job, parcel.rows, parcel.samples.data,
                              parcel.counts.data, err);
    gi_worker_enter(worker, GI_PHASE_COMPUTE);
    worker->bytes += parcel.samples.row_bytes;
    if (!ok)
        worker->failed_file = worker->plan->outputs.all[worker->job->output].path;
    return ok;
}

/* Where the file's rows would do as a plane, the last kernel writes them, which saves a copy. */
static bool packs_in_place(const struct gi_worker *worker, const struct gi_pack_args *args,
                           size_t row_bytes)
{
    return worker->lane->on_host && args->type == GI_FLOAT32 && args->channels == 1 &&
           row_bytes % GI_HOST_ALIGN == 0;
}

static bool save_band(struct gi_worker *worker, struct gi_rows rows, void *context,
                      struct gi_error *err)
{
    struct packing *packing = context;
    const struct gi_pack_args *args = &packing->args;
    struct gi_lane *lane = worker->lane;
    struct gi_shape shape = gi_job_shape(worker->plan, worker->job);
    size_t row_bytes = gi_row_bytes(shape, args->type);
    struct parcel parcel = { rows, .samples = { .row_bytes = row_bytes * (size_t)rows.count,
                                                .rows = 1 } };
    struct gi_view band, packed;
    bool in_place = packs_in_place(worker, args, row_bytes);
    /* On a GPU, the slot also serves samples on their way in. */
    if ((!in_place && !gi_band_compute(worker, worker->job->position, rows, NULL, &band, err)) ||
        !lane->api->reserve(lane, GI_SLOT_SAMPLES, &parcel.samples, err) ||
        !clear_counts(lane, GI_PACK_COUNTS, &parcel.counts, err))
        return false;
    packed = gi_view_of((struct gi_block){ parcel.samples.data, row_bytes, row_bytes, 0 }, shape,
                        rows, 0);
    if (in_place && !gi_band_compute(worker, worker->job->position, rows, &packed, &band, err))
        return false;
    struct gi_call call = { .args = args, .in_count = 1, .counts = parcel.counts.data };
    packing->turn ^= 1;
    if (!gi_band_launch(worker, args->wide ? &gi_pack_wide_kernel : &gi_pack_kernel, call,
                        (const struct gi_view *[]){ &band }, &packed, err) ||
        !gi_bring_home(lane, GI_STAGING_RESULT + packing->turn, &parcel.samples, err) ||
        !gi_bring_home(lane, GI_STAGING_COUNTS + packing->turn, &parcel.counts, err))
        return false;
    if (lane->on_host)
        return write_parcel(worker, parcel, err);
    /* The band before came home before this one started. */
    struct parcel earlier = packing->waiting;
    packing->waiting = parcel;
    return write_parcel(worker, earlier, err);
}

static bool count_band(struct gi_worker *worker, struct gi_rows rows, void *context,
                       struct gi_error *err)
{
    struct gi_view band;
    if (!gi_band_compute(worker, worker->job->position, rows, NULL, &band, err))
        return false;
    struct gi_view extent = band;
    extent.plane.data = NULL;
    extent.plane.pitch = extent.channel_stride = 0;
    return gi_band_launch(worker, &gi_count_digits_kernel, *(const struct gi_call *)context,
                          (const struct gi_view *[]){ &band }, &extent, err);
}

typedef bool band_fn(struct gi_worker *, struct gi_rows, void *context, struct gi_error *);

/* A run that is stopping makes this fail without a cause. */
static bool each_band(struct gi_worker *worker, struct gi_rows rows, band_fn *handle, void *context,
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

/* All channels share one range, which keeps a colour image's balance. */
static bool measure_range(struct gi_worker *worker, struct gi_rows rows, struct gi_error *err)
{
    const struct gi_range *range = result_node(worker)->args;
    struct gi_selection selection = { .percentiles = { range->low, range->high },
                                      .finite_only = true };
    struct gi_lane *lane = worker->lane;
    while (selection.round < GI_SELECT_ROUNDS) {
        struct gi_block counts;
        if (!clear_counts(lane, GI_SELECT_COUNTS, &counts, err))
            return false;
        struct gi_call call = { .args = &selection, .in_count = 1, .counts = counts.data };
        if (!each_band(worker, rows, count_band, &call, err) ||
            !gi_bring_home(lane, GI_STAGING_COUNTS, &counts, err) || !lane->api->finish(lane, err))
            return false;
        gi_selection_advance(&selection, counts.data);
    }
    double *numbers = own_result(worker)->numbers = GI_NEW(double, GI_SELECT_PERCENTILES);
    for (int i = 0; i < GI_SELECT_PERCENTILES; i++)
        numbers[i] = selection.sample_count > 0 ? gi_selection_result(&selection, i) : 0;
    return true;
}

static bool run_rows(struct gi_worker *worker, struct gi_rows rows, struct gi_error *err)
{
    if (worker->stage->kind == GI_STAGE_MEASURE)
        return measure_range(worker, rows, err);
    if (worker->stage->kind != GI_STAGE_SAVE)
        return each_band(worker, rows, worker->stage->kind == GI_STAGE_FOLD ? fold_band : keep_band,
                         NULL, err);
    struct packing packing = { .args = pack_args(worker) };
    return each_band(worker, rows, save_band, &packing, err) &&
           worker->lane->api->finish(worker->lane, err) &&
           write_parcel(worker, packing.waiting, err);
}

bool gi_worker_do(struct gi_worker *worker, const struct gi_task *task, struct gi_error *err)
{
    const struct gi_stage *stage = gi_job_stage(worker->plan, task->job);
    if (stage != worker->stage && !worker->bands->keep_buffers)
        worker->lane->api->release(worker->lane);
    worker->job = task->job;
    worker->stage = stage;
    worker->stage_bands = &worker->bands->stages[task->job->stage];
    worker->views = GI_NEW(struct gi_view, (size_t)stage->item_count);
    worker->needs = GI_NEW(struct gi_rows, (size_t)stage->item_count);
    worker->ports = GI_NEW(struct gi_port, (size_t)stage->read_count);
    gi_worker_enter(worker, GI_PHASE_COMPUTE);
    bool ok = run_rows(worker, task->rows, err);
    gi_close_ports(worker);
    free(worker->ports);
    free(worker->needs);
    free(worker->views);
    return ok;
}

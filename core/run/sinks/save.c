#include "core/run/sinks/save.h"

#include "core/run/band.h"
#include "core/run/source.h"
#include "kernels/samples/pack.h"

/* How much a GPU downloads at a time. Larger chunks are slower to write, and smaller ones cost more
 * in driver calls than they save. */
enum { CHUNK_BYTES = 512 << 10 };

static struct gi_pack_args pack_args(const struct gi_worker *worker)
{
    const struct gi_layout *layout = &worker->plan->outputs.all[worker->job->output].layout;
    const struct gi_save_args *save = worker->plan->pipeline->steps[worker->stage->sink->step].args;
    struct gi_nodata nodata = gi_nodata_for(layout->nodata, layout->type);
    struct gi_pack_args args = { .type = layout->type,
                                 .channels = gi_job_shape(worker->plan, worker->job).channels,
                                 .f64 = gi_worker_node(worker)->f64,
                                 .has_nodata = layout->has_nodata && nodata.matches,
                                 .nodata = gi_nodata_value(nodata, layout->type),
                                 .avoids_nodata =
                                     worker->plan->outputs.all[worker->job->output].avoids_nodata,
                                 .min = gi_sample_traits[layout->type].min,
                                 .max = gi_sample_traits[layout->type].max,
                                 .stretch = save->range.kind != GI_RANGE_ABSENT,
                                 .low = save->range.low,
                                 .high = save->range.high };
    if (worker->job->extra >= 0) {
        const double *range =
            gi_scheduler_result(worker->scheduler, worker->job->extra)->records->values;
        args.low = isnan(range[0]) ? 0 : range[0];
        args.high = isnan(range[1]) ? 0 : range[1];
    }
    return args;
}

/* Packed rows on their way to the file. */
struct chunk {
    struct gi_rows rows;
    struct gi_block samples;
};

struct packing {
    struct gi_pack_args args;
    struct gi_block counts; /* on the device, summed over all the bands */
    struct chunk waiting;   /* of no rows if there is none */
    int staging;
};

static bool write_chunk(struct gi_worker *worker, struct chunk chunk, struct gi_error *err)
{
    gi_worker_enter(worker, GI_PHASE_WRITE);
    bool ok = gi_output_write(worker->files, worker->job, chunk.rows, chunk.samples.data, err);
    gi_worker_enter(worker, GI_PHASE_COMPUTE);
    worker->bytes += chunk.samples.row_bytes;
    if (!ok)
        worker->failed_file = worker->plan->outputs.all[worker->job->output].path;
    return ok;
}

/* Each chunk is written while the next downloads, and the last is written after the next band's
 * launch. The first write has no rows, and only creates the file while the GPU works. */
static bool download_and_write(struct gi_worker *worker, struct packing *packing, struct chunk band,
                               struct gi_error *err)
{
    struct gi_queue *queue = worker->queue;
    size_t row_bytes = band.samples.row_bytes / (size_t)band.rows.count;
    int step = gi_job_row_step(worker->plan, worker->job);
    int most = GI_MAX((int)(CHUNK_BYTES / row_bytes) / step, 1) * step;
    for (int done = 0; done < band.rows.count; done += most) {
        struct chunk earlier = packing->waiting, *chunk = &packing->waiting;
        chunk->rows =
            (struct gi_rows){ band.rows.first + done, GI_MIN(most, band.rows.count - done) };
        chunk->samples = band.samples;
        chunk->samples.data = (char *)band.samples.data + (size_t)done * row_bytes;
        chunk->samples.row_bytes = (size_t)chunk->rows.count * row_bytes;
        packing->staging ^= 1;
        /* The queue was already drained before this band began. */
        if ((done > 0 && !queue->api->finish(queue, err)) ||
            !gi_download(queue, GI_STAGING_RESULT + packing->staging, &chunk->samples, err) ||
            !write_chunk(worker, earlier, err))
            return false;
    }
    return true;
}

/* If the file's rows are laid out like a plane, the last kernel writes them directly, which saves a
 * copy. */
static bool packs_in_place(const struct gi_worker *worker, const struct gi_pack_args *args,
                           size_t row_bytes)
{
    return worker->queue->on_host && args->type == GI_FLOAT32 && args->channels == 1 &&
           row_bytes % GI_HOST_ALIGN == 0;
}

static bool save_band(struct gi_worker *worker, struct gi_rows rows, void *context,
                      struct gi_error *err)
{
    struct packing *packing = context;
    const struct gi_pack_args *args = &packing->args;
    struct gi_queue *queue = worker->queue;
    struct gi_shape shape = gi_job_shape(worker->plan, worker->job);
    size_t row_bytes = gi_row_bytes(shape, args->type);
    struct chunk chunk = { rows,
                           .samples = { .row_bytes = row_bytes * (size_t)rows.count, .rows = 1 } };
    struct gi_view band, packed;
    bool in_place = packs_in_place(worker, args, row_bytes);
    /* On a GPU, the slot also serves samples on their way in. */
    if ((!in_place && !gi_band_compute(worker, 0, rows, NULL, &band, err)) ||
        !queue->api->reserve(queue, GI_SLOT_SAMPLES, &chunk.samples, err))
        return false;
    packed = gi_view_of((struct gi_block){ chunk.samples.data, row_bytes, row_bytes, 0 }, shape,
                        rows, 0);
    if (in_place && !gi_band_compute(worker, 0, rows, &packed, &band, err))
        return false;
    if (in_place && worker->result_is_finite && !args->has_nodata)
        return write_chunk(worker, chunk, err); /* there is nothing to change or count */
    struct gi_call call = { .args = args, .in_count = 1, .counts = packing->counts.data };
    return gi_band_launch(worker, args->f64 ? &gi_pack_f64_kernel : &gi_pack_kernel, call,
                          (const struct gi_view *[]){ &band }, &packed, err) &&
           (queue->on_host ? write_chunk(worker, chunk, err)
                           : download_and_write(worker, packing, chunk, err));
}

/* Small integers that are only loaded and saved again survive float32 unchanged, so they skip the
 * conversion. */
static bool passes_through(const struct gi_worker *worker, const struct gi_pack_args *args)
{
    if (worker->stage->instruction_count > 1 || worker->stage->instructions->kind != GI_READ)
        return false;
    const struct gi_frame *frame = gi_node_frame(gi_worker_node(worker), worker->job->position);
    const struct gi_page *page = gi_frame_page(&worker->plan->inputs, frame);
    struct gi_sample_traits traits = gi_sample_traits[args->type];
    struct gi_reading reading = gi_frame_reading(&worker->plan->inputs, frame);
    return !traits.is_float && traits.bytes <= 2 && page->type == args->type &&
           page->shape.channels == args->channels && !args->stretch && !args->has_nodata &&
           gi_reading_is_plain(&reading);
}

static bool pass_band(struct gi_worker *worker, struct gi_rows rows, void *context,
                      struct gi_error *err)
{
    (void)context;
    struct chunk chunk = { .rows = rows };
    struct gi_span columns = { 0, gi_job_shape(worker->plan, worker->job).width };
    if (!gi_band_read_samples(worker, worker->stage->instructions, worker->job->position, rows,
                              columns, &chunk.samples, err))
        return false;
    chunk.samples.row_bytes *= chunk.samples.rows;
    return write_chunk(worker, chunk, err);
}

bool gi_save_rows(struct gi_worker *worker, struct gi_rows rows, struct gi_error *err)
{
    struct packing packing = { .args = pack_args(worker) };
    struct gi_queue *queue = worker->queue;
    if (queue->on_host && passes_through(worker, &packing.args))
        return gi_each_band(worker, rows, pass_band, NULL, err);
    /* Download the counts to the staging buffer that the last chunk does not use. */
    if (!gi_clear_counts(queue, GI_PACK_COUNTS, &packing.counts, err) ||
        !gi_each_band(worker, rows, save_band, &packing, err) ||
        !gi_download(queue, GI_STAGING_RESULT + (packing.staging ^ 1), &packing.counts, err) ||
        !queue->api->finish(queue, err))
        return false;
    gi_output_add_counts(worker->files, worker->job, packing.counts.data);
    return write_chunk(worker, packing.waiting, err);
}

#include "core/run/sinks/save.h"

#include "core/run/band.h"
#include "core/run/sinks/conversion.h"
#include "core/run/source.h"

/* How much a GPU downloads at a time. Larger chunks are slower to write, and smaller ones cost more
 * in driver calls than they save. */
enum { CHUNK_BYTES = 512 << 10 };

static const struct gi_output *output_of(const struct gi_worker *worker)
{
    return &worker->plan->outputs.all[worker->job->output];
}

/* Packed rows on their way to the file. */
struct chunk {
    struct gi_rows rows;
    struct gi_block samples;
};

struct packing {
    struct gi_conversion conversion;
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
    return worker->queue->on_host && args->type == GI_FLOAT32 && !args->f64 &&
           gi_job_shape(worker->plan, worker->job).channels == 1 && row_bytes % GI_HOST_ALIGN == 0;
}

static bool save_band(struct gi_worker *worker, struct gi_rows rows, void *context,
                      struct gi_error *err)
{
    struct packing *packing = context;
    const struct gi_pack_args *args = &packing->conversion.args.pack;
    struct gi_queue *queue = worker->queue;
    struct gi_shape shape = gi_job_shape(worker->plan, worker->job);
    size_t row_bytes =
        gi_row_bytes(output_of(worker)->layout.shapes[worker->job->page], args->type);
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
    return gi_conversion_launch(worker, &packing->conversion, &band, &packed, packing->counts.data,
                                err) &&
           (queue->on_host ? write_chunk(worker, chunk, err)
                           : download_and_write(worker, packing, chunk, err));
}

static bool copy_band(struct gi_worker *worker, struct gi_rows rows, void *context,
                      struct gi_error *err)
{
    struct chunk chunk = { .rows = rows };
    const struct gi_layout *layout = &output_of(worker)->layout;
    struct gi_shape shape = layout->shapes[worker->job->page];
    if (!gi_band_read_samples(worker, worker->stage->instructions, worker->job->position, rows,
                              (struct gi_span){ 0, shape.width }, &chunk.samples, err))
        return false;
    chunk.samples.row_bytes *= chunk.samples.rows;
    gi_count_special_samples(chunk.samples.data, chunk.samples.row_bytes, layout->type,
                             layout->has_nodata ? layout->nodata : NAN, context);
    return write_chunk(worker, chunk, err);
}

/* Where copying only saves time, a GPU need not give up its overlap of reading and writing. */
static bool copies(const struct gi_worker *worker)
{
    return worker->stage->instructions->kind == GI_READ &&
           (worker->queue->on_host || gi_worker_node(worker)->is_copied) &&
           gi_output_copies_page(&worker->plan->graph, output_of(worker), worker->job->page);
}

bool gi_save_rows(struct gi_worker *worker, struct gi_rows rows, struct gi_error *err)
{
    if (copies(worker)) {
        uint64_t counts[GI_PACK_COUNTS] = { 0 };
        bool ok = gi_each_band(worker, rows, copy_band, counts, err);
        gi_output_add_counts(worker->files, worker->job, counts);
        return ok;
    }
    struct packing packing = { .conversion = gi_conversion_for(worker) };
    struct gi_queue *queue = worker->queue;
    if (rows.first == 0)
        gi_conversion_report(worker, &packing.conversion);
    /* Download the counts to the staging buffer that the last chunk does not use. */
    if (!gi_clear_counts(queue, GI_PACK_COUNTS, &packing.counts, err) ||
        !gi_each_band(worker, rows, save_band, &packing, err) ||
        !gi_download(queue, GI_STAGING_RESULT + (packing.staging ^ 1), &packing.counts, err) ||
        !queue->api->finish(queue, err))
        return false;
    gi_output_add_counts(worker->files, worker->job, packing.counts.data);
    return write_chunk(worker, packing.waiting, err);
}

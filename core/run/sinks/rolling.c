#include "core/run/sinks/rolling.h"

#include "core/base/threads.h"
#include "core/run/launch.h"
#include "core/run/sinks/reduce.h"

static int job_number(const struct gi_worker *worker, const struct gi_job *job)
{
    return (int)(job - worker->plan->jobs.all);
}

static bool needs_have_failed(const struct gi_worker *worker, int member)
{
    for (int fetch = 0; fetch < worker->stage->fetch_count; fetch++)
        if (gi_scheduler_has_failed(worker->scheduler, gi_worker_needed_job(worker, member, fetch)))
            return true;
    return false;
}

static void fail_windows_with(const struct gi_worker *worker, int member)
{
    int size = gi_worker_node(worker)->grouping.window;
    for (const struct gi_job *job = worker->job; job <= worker->job + worker->job->followers; job++)
        if (member >= job->window && member < job->window + size)
            gi_scheduler_result(worker->scheduler, job_number(worker, job))->is_incomplete = true;
}

/* Under --keep-going, a bad frame costs only the results whose windows hold it. */
static bool gather_member(struct gi_worker *worker, int member, const struct gi_view *place,
                          struct gi_error *err)
{
    if (!needs_have_failed(worker, member)) {
        if (gi_gather_frame(worker, member, place, err))
            return true;
        if (!worker->plan->settings->keep_going || err->status != GI_BAD_FILE)
            return false;
        worker->files->fail(worker->files->context, worker->failed_file, err);
        err->status = GI_OK;
    }
    fail_windows_with(worker, member);
    return true;
}

static bool store_results(struct gi_worker *worker, const struct gi_view *results,
                          struct gi_rows rows, struct gi_error *err)
{
    struct gi_view host;
    if (!gi_download_view(worker->queue, results, &host, err))
        return false;
    double start = gi_seconds();
    for (const struct gi_job *job = worker->job; job <= worker->job + worker->job->followers;
         job++) {
        struct gi_view result = gi_gathered_view(&host, job->window - worker->job->window, rows);
        struct gi_store *store =
            gi_scheduler_result(worker->scheduler, job_number(worker, job))->store;
        if (!gi_store_write(&worker->scheduler->stores, store, &result, err))
            return false;
    }
    worker->store_seconds += gi_seconds() - start;
    return true;
}

static bool roll_columns(struct gi_worker *worker, struct gi_rows rows, struct gi_span columns,
                         struct gi_error *err)
{
    const struct gi_job *job = worker->job;
    const struct gi_node *node = gi_worker_node(worker);
    struct gi_shape shape = gi_job_shape(worker->plan, job);
    shape.width = columns.count;
    struct gi_call call = { .args = node->args,
                            .in_count = 1,
                            .depth = job->frame_count,
                            .frame_rows = gi_gathered_rows(rows.count),
                            .result_count = job[job->followers].window - job->window + 1,
                            .first_window = job->window };
    /* Room for the largest job, so that the buffers never have to grow. */
    int most_rows = gi_gathered_rows(worker->stage_bands->rows);
    shape.height = gi_stage_depth(&worker->plan->graph, worker->stage) * most_rows;
    struct gi_view frames, results;
    if (!gi_band_reserve(worker, GI_SLOT_TOTALS, node, shape,
                         (struct gi_rows){ rows.first, call.depth * call.frame_rows }, shape.height,
                         &frames, err) ||
        !gi_band_reserve(worker, GI_SLOT_TOTALS + 1, node, shape,
                         (struct gi_rows){ rows.first, call.result_count * call.frame_rows },
                         worker->stage->rolling.results * most_rows, &results, err))
        return false;
    frames.first_column = results.first_column = columns.first;

    for (int member = 0; member < call.depth; member++) {
        struct gi_view place = gi_gathered_view(&frames, member, rows);
        if (!gather_member(worker, member, &place, err))
            return false;
    }
    struct gi_view first_result = gi_gathered_view(&results, 0, rows);
    return gi_band_temp(worker, node->kernel, (struct gi_size){ shape.width, call.depth },
                        rows.count, &call, err) &&
           gi_band_launch(worker, node->kernel, call, (const struct gi_view *[]){ &frames },
                          &first_result, err) &&
           store_results(worker, &results, rows, err);
}

bool gi_rolling_band(struct gi_worker *worker, struct gi_rows rows, void *unused,
                     struct gi_error *err)
{
    (void)unused;
    int width = gi_job_shape(worker->plan, worker->job).width,
        most = worker->stage->rolling.columns;
    for (int x = 0; x < width; x += most)
        if (!roll_columns(worker, rows, (struct gi_span){ x, GI_MIN(most, width - x) }, err))
            return false;
    return true;
}

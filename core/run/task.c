/* A task: some rows of a job, band by band. */
#include "core/base/threads.h"
#include "core/run/worker.h"

void gi_worker_enter(struct gi_worker *worker, enum gi_phase phase)
{
    double now = gi_seconds();
    worker->seconds[worker->phase] += now - worker->phase_start;
    worker->phase = phase;
    worker->phase_start = now;
}

static struct gi_result *own_result(const struct gi_worker *worker)
{
    return gi_scheduler_result(worker->scheduler, (int)(worker->job - worker->plan->jobs.all));
}

static bool materialize_band(struct gi_worker *worker, struct gi_rows rows, void *context,
                             struct gi_error *err)
{
    (void)context;
    const struct gi_view *whole = &own_result(worker)->store->whole;
    bool direct = worker->queue->on_host && whole->plane.data;
    struct gi_view place = direct ? gi_view_rows(*whole, rows) : *whole, band;
    return gi_band_compute(worker, 0, rows, direct ? &place : NULL, &band, err) &&
           gi_band_store(worker, &band, err);
}

bool gi_each_band(struct gi_worker *worker, struct gi_rows rows, gi_band_fn *handle, void *context,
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

static bool tabulate(struct gi_worker *worker, struct gi_error *err)
{
    double *numbers;
    bool ok = gi_measure_frame(worker, &numbers, err);
    if (ok)
        gi_output_add_numbers(worker->files, worker->job, numbers);
    else
        free(numbers);
    return ok;
}

static bool run_rows(struct gi_worker *worker, struct gi_rows rows, struct gi_error *err)
{
    switch (worker->stage->kind) {
    case GI_STAGE_MATERIALIZE:
        return gi_each_band(worker, rows, materialize_band, NULL, err);
    case GI_STAGE_FOLD:
        return gi_each_band(worker, rows, gi_fold_band, NULL, err);
    case GI_STAGE_GATHER:
        return gi_each_band(worker, rows, gi_gather_band, NULL, err);
    case GI_STAGE_MEASURE:
        return gi_measure_frame(worker, &own_result(worker)->numbers, err);
    case GI_STAGE_TABLE:
        return tabulate(worker, err);
    default:
        return gi_save_rows(worker, rows, err);
    }
}

static struct gi_task_state start_state(const struct gi_stage *stage)
{
    return (struct gi_task_state){ GI_NEW(struct gi_read_cursor, (size_t)stage->read_count),
                                   GI_NEW(struct gi_overlap, (size_t)stage->instruction_count),
                                   GI_NEW(struct gi_rows, (size_t)stage->instruction_count) };
}

static void end_state(const struct gi_stage *stage, struct gi_task_state state)
{
    for (int i = 0; i < stage->read_count; i++)
        gi_reader_close(state.cursors[i].reader);
    for (int i = 0; i < stage->instruction_count; i++)
        gi_buffer_free(&state.overlaps[i].buffer);
    free(state.held);
    free(state.overlaps);
    free(state.cursors);
}

static void run_task(struct gi_worker *worker, struct gi_task *task, struct gi_task_state state,
                     struct gi_rows rows)
{
    worker->job = task->job;
    worker->state = state;
    worker->failed_file = NULL;
    for (int i = 0; i < worker->stage->read_count; i++)
        state.cursors[i].capacity = 0; /* another task may have had the staging buffer since */
    task->failed = !run_rows(worker, rows, &task->fault);
    task->failed_file = worker->failed_file;
}

void gi_worker_do(struct gi_worker *worker, struct gi_task *tasks, int count)
{
    const struct gi_stage *stage = gi_job_stage(worker->plan, tasks->job);
    if (stage != worker->stage && !worker->bands->keep_buffers)
        worker->queue->api->release(worker->queue);
    worker->stage = stage;
    worker->stage_bands = &worker->bands->stages[tasks->job->stage];
    worker->views = GI_NEW(struct gi_view, (size_t)stage->instruction_count);
    worker->needs = GI_NEW(struct gi_rows, (size_t)stage->instruction_count);
    worker->fresh = GI_NEW(struct gi_rows, (size_t)stage->instruction_count);
    struct gi_task_state states[GI_MOST_ABREAST];
    for (int i = 0; i < count; i++)
        states[i] = start_state(stage);
    gi_worker_enter(worker, GI_PHASE_COMPUTE);
    int end = tasks->rows.first + tasks->rows.count;
    int turn = count > 1 ? worker->stage_bands->rows : tasks->rows.count;
    for (int y = tasks->rows.first; y < end; y += turn)
        for (int i = 0; i < count; i++)
            if (!tasks[i].failed)
                run_task(worker, &tasks[i], states[i],
                         (struct gi_rows){ y, GI_MIN(turn, end - y) });
    for (int i = 0; i < count; i++)
        end_state(stage, states[i]);
    free(worker->fresh);
    free(worker->needs);
    free(worker->views);
}

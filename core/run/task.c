#include "core/run/task.h"

#include "core/run/sinks/frame_op.h"
#include "core/run/sinks/materialize.h"

#include "core/run/sinks/reduce.h"
#include "core/run/sinks/rolling.h"
#include "core/run/sinks/save.h"

static bool run_rows(struct gi_worker *worker, struct gi_rows rows, struct gi_error *err)
{
    switch (worker->stage->kind) {
    case GI_STAGE_MATERIALIZE:
        return gi_each_band(worker, rows, gi_materialize_band, NULL, err);
    case GI_STAGE_FOLD:
        return gi_each_band(worker, rows, gi_fold_band, NULL, err);
    case GI_STAGE_GATHER:
        return gi_each_band(worker, rows,
                            worker->stage->rolling.results ? gi_rolling_band : gi_gather_band, NULL,
                            err);
    case GI_STAGE_FRAME_OP:
    case GI_STAGE_MEASURE:
        return gi_run_frame_op(worker, err);
    case GI_STAGE_TABLE:
        gi_worker_enter(worker, GI_PHASE_WRITE);
        worker->failed_file = worker->plan->outputs.all[worker->job->output].path;
        return gi_output_add_records(worker->files, worker->job,
                                     gi_worker_records(worker, 0, worker->stage->instructions),
                                     err);
    default:
        return gi_save_rows(worker, rows, err);
    }
}

void gi_task_run(struct gi_worker *worker, struct gi_task *task)
{
    const struct gi_stage *stage = gi_job_stage(worker->plan, task->job);
    if (stage != worker->stage && !worker->bands->keep_buffers)
        worker->queue->api->release(worker->queue);
    worker->job = task->job;
    worker->stage = stage;
    worker->stage_bands = &worker->bands->stages[task->job->stage];
    worker->views = GI_NEW(struct gi_view, (size_t)stage->instruction_count);
    worker->needs = GI_NEW(struct gi_rows, (size_t)stage->instruction_count);
    worker->cursors = GI_NEW(struct gi_read_cursor, (size_t)stage->read_count);
    worker->failed_file = NULL;

    gi_worker_enter(worker, GI_PHASE_COMPUTE);
    task->failed = !run_rows(worker, task->rows, &task->fault);
    task->failed_file = worker->failed_file;

    for (int i = 0; i < stage->read_count; i++)
        gi_reader_close(worker->cursors[i].reader);
    free(worker->cursors);
    free(worker->needs);
    free(worker->views);
}

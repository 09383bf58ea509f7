#include "core/run/run.h"

#include "core/base/threads.h"
#include "core/run/devices.h"
#include "core/run/task.h"
#include "core/run/warnings.h"

enum { SPLITS = 4 }; /* of a frame, while its worker waits to move to the GPU */

struct pool {
    const struct gi_plan *plan;
    const struct gi_callbacks *callbacks;
    struct gi_scheduler scheduler;
    struct gi_output_files files;
    struct gi_devices devices;
    double cost;
    int longest_stage;

    pthread_mutex_t lock; /* over the rest */
    struct gi_outcome *outcome;
    struct gi_progress progress;
};

static void fail(struct pool *pool, const char *file, const struct gi_error *err)
{
    const struct gi_callbacks *callbacks = pool->callbacks;
    pthread_mutex_lock(&pool->lock);
    /* Once the run is stopping, other workers mostly meet the same trouble. */
    if (!pool->scheduler.stopped && gi_failures_add(&pool->outcome->failures, file, err) &&
        callbacks->failure)
        callbacks->failure(callbacks->context, err->text);
    if (!pool->plan->settings->keep_going || err->status != GI_BAD_FILE)
        gi_scheduler_stop(&pool->scheduler);
    pthread_mutex_unlock(&pool->lock);
}

static void fail_to_save(void *pool, const char *file, const struct gi_error *err)
{
    fail(pool, file, err);
}

static void count_task(struct pool *pool, struct gi_worker *worker, const struct gi_task *task,
                       bool job_is_over)
{
    struct gi_cost row = gi_row_cost(pool->plan, task->job);
    struct gi_device_outcome *device = &pool->outcome->device;
    pthread_mutex_lock(&pool->lock);
    ++*(worker->queue->on_host ? &device->cpu_tasks : &device->gpu_tasks);
    pool->progress.fraction += (row.files + row.kernels) * task->rows.count / pool->cost;
    pool->progress.bytes += worker->bytes;
    worker->bytes = 0;
    if (job_is_over && task->job->stage == pool->longest_stage)
        pool->progress.frames_done += task->job->frame_count;
    if (pool->callbacks->progress)
        pool->callbacks->progress(pool->callbacks->context, &pool->progress);
    pthread_mutex_unlock(&pool->lock);
}

static void end_task(struct pool *pool, struct gi_worker *worker, struct gi_task *task)
{
    bool ok = !task->failed;
    if (!ok && task->fault.status != GI_OK)
        fail(pool, task->failed_file, &task->fault);
    if (!ok && task->job->output >= 0)
        gi_output_give_up(&pool->files, task->job->output);
    enum gi_job_outcome outcome = gi_scheduler_finish(&pool->scheduler, task, ok);
    gi_worker_enter(worker, GI_PHASE_WRITE);
    if (outcome != GI_JOB_GOES_ON && task->job->output >= 0)
        gi_output_page_over(&pool->files, task->job->output);
    gi_worker_enter(worker, GI_PHASE_WAIT);
    count_task(pool, worker, task, outcome != GI_JOB_GOES_ON);
}

/* Splits the task, so that the worker can move to the GPU in the middle of it. */
static void do_until_moved(struct pool *pool, int thread, struct gi_worker *worker,
                           struct gi_task *task)
{
    struct gi_rows all = task->rows;
    int end = all.first + all.count, split = gi_job_split_rows(pool->plan, task->job, SPLITS);
    struct gi_error stays;
    for (int y = all.first; y < end && !task->failed; y += task->rows.count) {
        if (y > all.first)
            gi_devices_equip(&pool->devices, thread, worker, &stays);
        bool may_move = gi_devices_may_move(&pool->devices, thread, worker);
        task->rows = (struct gi_rows){ y, may_move ? GI_MIN(split, end - y) : end - y };
        gi_task_run(worker, task);
    }
    task->rows = all;
    pthread_mutex_lock(&pool->lock);
    pool->outcome->device.cpu_tasks +=
        !worker->queue->on_host; /* a task that moved counts for both */
    pthread_mutex_unlock(&pool->lock);
}

/* Storing is left out: a GPU would not save it, and the first tasks also pay for fresh pages. */
static struct gi_cost time_spent(const struct gi_worker *worker)
{
    return (struct gi_cost){ .files =
                                 worker->seconds[GI_PHASE_READ] + worker->seconds[GI_PHASE_WRITE],
                             .kernels = worker->seconds[GI_PHASE_COMPUTE] - worker->store_seconds };
}

static bool do_next_task(struct pool *pool, int thread, struct gi_worker *worker,
                         struct gi_task *task)
{
    if (!gi_scheduler_next(&pool->scheduler, thread < worker->bands->frame_workers, task))
        return false;
    struct gi_cost before = time_spent(worker);
    if (gi_devices_may_move(&pool->devices, thread, worker))
        do_until_moved(pool, thread, worker, task);
    else if (!task->failed)
        gi_task_run(worker, task);
    end_task(pool, worker, task);

    struct gi_cost estimated = { 0 }, measured = time_spent(worker);
    gi_cost_add(&estimated, gi_row_cost(pool->plan, task->job), task->rows.count);
    gi_cost_add(&measured, before, -1);
    if (!task->failed)
        gi_devices_observe(&pool->devices, estimated, measured);
    return true;
}

static void work(void *context, int thread)
{
    struct pool *pool = context;
    struct gi_task task = { 0 };
    struct gi_worker worker = { .plan = pool->plan,
                                .scheduler = &pool->scheduler,
                                .files = &pool->files,
                                .gpu = &pool->devices.gpu,
                                .phase = GI_PHASE_WAIT,
                                .phase_start = gi_seconds() };
    do
        gi_devices_make_way(&pool->devices, thread, &pool->scheduler);
    while (gi_devices_equip(&pool->devices, thread, &worker, &task.fault) &&
           do_next_task(pool, thread, &worker, &task));
    /* Freeing on a GPU holds up all the workers, and a plain run's process is about to end. */
    if (!worker.queue)
        fail(pool, NULL, &task.fault);
    else if (worker.queue->on_host || pool->plan->settings->purpose != GI_PURPOSE_RUN)
        worker.queue->api->destroy(worker.queue);
    gi_worker_enter(&worker, GI_PHASE_WAIT);
    pthread_mutex_lock(&pool->lock);
    for (int phase = 0; phase < GI_PHASES; phase++)
        pool->outcome->seconds[phase] += worker.seconds[phase];
    if (worker.first_rounded &&
        (!pool->outcome->first_rounded || worker.first_rounded < pool->outcome->first_rounded))
        pool->outcome->first_rounded = worker.first_rounded;
    pthread_mutex_unlock(&pool->lock);
}

static void find_longest_stage(struct pool *pool)
{
    const struct gi_jobs *jobs = &pool->plan->jobs;
    int64_t *frames = GI_NEW(int64_t, (size_t)pool->plan->stages.count);
    for (const struct gi_job *job = jobs->all; job < jobs->all + jobs->count; job++) {
        frames[job->stage] += job->frame_count;
        if (frames[job->stage] >= pool->progress.frames) {
            pool->progress.frames = frames[job->stage];
            pool->longest_stage = job->stage;
        }
    }
    free(frames);
}

void gi_run_execute(struct gi_run *run, const struct gi_callbacks *callbacks)
{
    const struct gi_plan *plan = &run->plan;
    struct gi_cost cost = gi_plan_cost(plan);
    struct pool pool = { .plan = plan,
                         .callbacks = callbacks,
                         .cost = cost.files + cost.kernels,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .outcome = &run->outcome };
    find_longest_stage(&pool);
    gi_scheduler_start(&pool.scheduler, plan, callbacks->interrupt);
    pool.files =
        (struct gi_output_files){ .plan = plan,
                                  .transaction = run->transaction.plan ? &run->transaction : NULL,
                                  .callbacks = callbacks,
                                  .fail = fail_to_save,
                                  .context = &pool };
    struct gi_error err;
    if (gi_devices_start(&pool.devices, plan, cost, &err)) {
        gi_output_files_start(&pool.files);
        gi_run_threads(pool.devices.workers, work, &pool);
        gi_output_files_end(&pool.files, &run->outcome);
        gi_warn_of_frames(&pool.scheduler, &run->outcome);
        gi_warn_of_losses(plan, &run->outcome);
    } else {
        fail(&pool, NULL, &err);
    }
    gi_devices_end(&pool.devices, &run->outcome.device);
    gi_scheduler_end(&pool.scheduler);
    run->outcome.bytes = pool.progress.bytes;
}

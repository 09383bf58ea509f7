#include "core/run/run.h"

#include "core/base/threads.h"
#include "core/run/devices.h"
#include "core/run/warnings.h"

enum { SHARES = 4 }; /* of a frame, while its worker waits to move to the GPU */

struct crew {
    const struct gi_plan *plan;
    const struct gi_audience *audience;
    struct gi_scheduler scheduler;
    struct gi_saving saving;
    struct gi_devices devices;
    double effort;
    int longest_stage;

    pthread_mutex_t lock; /* over the rest */
    struct gi_outcome *outcome;
    struct gi_progress progress;
};

static void fail(struct crew *crew, const char *file, const struct gi_error *err)
{
    const struct gi_audience *audience = crew->audience;
    pthread_mutex_lock(&crew->lock);
    /* Once the run is stopping, other workers mostly meet the same trouble. */
    if (!crew->scheduler.stopped && gi_failures_add(&crew->outcome->failures, file, err) &&
        audience->failure)
        audience->failure(audience->context, err->text);
    if (!crew->plan->settings->keep_going || err->status != GI_BAD_FILE)
        gi_scheduler_stop(&crew->scheduler);
    pthread_mutex_unlock(&crew->lock);
}

static void fail_to_save(void *crew, const char *file, const struct gi_error *err)
{
    fail(crew, file, err);
}

static void count_task(struct crew *crew, struct gi_worker *worker, const struct gi_task *task,
                       bool job_is_over)
{
    struct gi_effort row = gi_row_effort(crew->plan, task->job);
    struct gi_device_outcome *device = &crew->outcome->device;
    pthread_mutex_lock(&crew->lock);
    ++*(worker->lane->on_host ? &device->cpu_tasks : &device->gpu_tasks);
    crew->progress.share += (row.files + row.kernels) * task->rows.count / crew->effort;
    crew->progress.bytes += worker->bytes;
    worker->bytes = 0;
    if (job_is_over && task->job->stage == crew->longest_stage)
        crew->progress.frames_done += task->job->frame_count;
    if (crew->audience->progress)
        crew->audience->progress(crew->audience->context, &crew->progress);
    pthread_mutex_unlock(&crew->lock);
}

static void end_task(struct crew *crew, struct gi_worker *worker, struct gi_task *task)
{
    bool ok = !task->failed;
    if (!ok && task->fault.status != GI_OK)
        fail(crew, task->failed_file, &task->fault);
    if (!ok && task->job->output >= 0)
        gi_saving_give_up(&crew->saving, task->job->output);
    enum gi_job_outcome outcome = gi_scheduler_finish(&crew->scheduler, task, ok);
    gi_worker_enter(worker, GI_PHASE_WRITE);
    if (outcome != GI_JOB_GOES_ON && task->job->output >= 0)
        gi_saving_page_over(&crew->saving, task->job->output);
    gi_worker_enter(worker, GI_PHASE_WAIT);
    count_task(crew, worker, task, outcome != GI_JOB_GOES_ON);
}

/* Takes the task in shares, so that the worker need not finish it before it moves to the GPU. */
static void do_until_moved(struct crew *crew, int thread, struct gi_worker *worker,
                           struct gi_task *task)
{
    struct gi_rows all = task->rows;
    int end = all.first + all.count, share = gi_job_share_rows(crew->plan, task->job, SHARES);
    struct gi_error stays;
    for (int y = all.first; y < end && !task->failed; y += task->rows.count) {
        if (y > all.first)
            gi_devices_equip(&crew->devices, thread, worker, &stays);
        bool may_move = gi_devices_may_move(&crew->devices, thread, worker);
        task->rows = (struct gi_rows){ y, may_move ? GI_MIN(share, end - y) : end - y };
        gi_worker_do(worker, task, 1);
    }
    task->rows = all;
    pthread_mutex_lock(&crew->lock);
    crew->outcome->device.cpu_tasks += !worker->lane->on_host; /* it counts for both */
    pthread_mutex_unlock(&crew->lock);
}

static bool do_next_tasks(struct crew *crew, int thread, struct gi_worker *worker,
                          struct gi_task *tasks)
{
    bool may_move = gi_devices_may_move(&crew->devices, thread, worker);
    bool stays_on_host = worker->lane->on_host && !may_move;
    int count = gi_scheduler_next(&crew->scheduler, tasks, stays_on_host ? GI_MOST_ABREAST : 1);
    if (count > 0 && may_move)
        do_until_moved(crew, thread, worker, tasks);
    else if (count > 0 && !tasks->failed)
        gi_worker_do(worker, tasks, count);
    for (int i = 0; i < count; i++)
        end_task(crew, worker, &tasks[i]);
    return count > 0;
}

static void work(void *context, int thread)
{
    struct crew *crew = context;
    struct gi_task tasks[GI_MOST_ABREAST] = { 0 };
    struct gi_worker worker = { .plan = crew->plan,
                                .scheduler = &crew->scheduler,
                                .saving = &crew->saving,
                                .gpu = &crew->devices.gpu,
                                .phase = GI_PHASE_WAIT,
                                .phase_start = gi_seconds() };
    gi_devices_make_way(&crew->devices, thread, &crew->scheduler);
    while (gi_devices_equip(&crew->devices, thread, &worker, &tasks->fault) &&
           do_next_tasks(crew, thread, &worker, tasks))
        continue;
    /* Freeing on a GPU holds up all the workers, and a plain run's process is about to end. */
    if (!worker.lane)
        fail(crew, NULL, &tasks->fault);
    else if (worker.lane->on_host || crew->plan->settings->purpose != GI_PURPOSE_RUN)
        worker.lane->api->destroy(worker.lane);
    gi_worker_enter(&worker, GI_PHASE_WAIT);
    pthread_mutex_lock(&crew->lock);
    for (int phase = 0; phase < GI_PHASES; phase++)
        crew->outcome->seconds[phase] += worker.seconds[phase];
    if (worker.first_rounded &&
        (!crew->outcome->first_rounded || worker.first_rounded < crew->outcome->first_rounded))
        crew->outcome->first_rounded = worker.first_rounded;
    pthread_mutex_unlock(&crew->lock);
}

static void find_longest_stage(struct crew *crew)
{
    const struct gi_jobs *jobs = &crew->plan->jobs;
    int64_t *frames = GI_NEW(int64_t, (size_t)crew->plan->stages.count);
    for (const struct gi_job *job = jobs->all; job < jobs->all + jobs->count; job++) {
        frames[job->stage] += job->frame_count;
        if (frames[job->stage] >= crew->progress.frames) {
            crew->progress.frames = frames[job->stage];
            crew->longest_stage = job->stage;
        }
    }
    free(frames);
}

void gi_run_execute(struct gi_run *run, const struct gi_audience *audience)
{
    const struct gi_plan *plan = &run->plan;
    struct gi_effort effort = gi_plan_effort(plan);
    struct crew crew = { .plan = plan,
                         .audience = audience,
                         .effort = effort.files + effort.kernels,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .outcome = &run->outcome };
    find_longest_stage(&crew);
    gi_scheduler_start(&crew.scheduler, plan, audience->interrupt);
    crew.saving = (struct gi_saving){ .plan = plan,
                                      .ledger = run->ledger.plan ? &run->ledger : NULL,
                                      .audience = audience,
                                      .fail = fail_to_save,
                                      .context = &crew };
    struct gi_error err;
    if (gi_devices_start(&crew.devices, plan, effort, &err)) {
        gi_saving_start(&crew.saving);
        gi_run_threads(crew.devices.workers, work, &crew);
        gi_saving_end(&crew.saving, &run->outcome);
        gi_warn_of_losses(plan, &run->outcome);
    } else {
        fail(&crew, NULL, &err);
    }
    gi_devices_end(&crew.devices, &run->outcome.device);
    gi_scheduler_end(&crew.scheduler);
    run->outcome.bytes = crew.progress.bytes;
}

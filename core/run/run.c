#include "core/run/run.h"

#include "core/base/threads.h"
#include "core/run/warnings.h"
#include "core/run/worker.h"

struct run {
    const struct gi_plan *plan;
    struct gi_outcome *outcome;
    struct gi_scheduler scheduler;
    struct gi_saving saving;
    struct gi_gpu gpu;
    bool on_gpu;
    pthread_mutex_t lock; /* over the outcome's status */
};

static void fail(struct run *run, const struct gi_error *err)
{
    pthread_mutex_lock(&run->lock);
    bool first = run->outcome->status == GI_OK;
    if (first) {
        run->outcome->status = err->status;
        gi_messages_add(&run->outcome->errors, "%s", err->text);
    }
    pthread_mutex_unlock(&run->lock);
    gi_scheduler_stop(&run->scheduler);
}

static void do_task(struct run *run, struct gi_worker *worker, struct gi_task *task)
{
    bool ok = !task->doomed && gi_worker_do(worker, task, &task->fault);
    if (!ok && task->fault.status != GI_OK)
        fail(run, &task->fault);
    if (!ok && task->job->output >= 0)
        gi_saving_give_up(&run->saving, task->job->output);
    enum gi_job_outcome outcome = gi_scheduler_finish(&run->scheduler, task, ok);
    if (outcome != GI_JOB_GOES_ON &&
        !gi_saving_job_over(&run->saving, task->job, outcome == GI_JOB_DONE, &task->fault))
        fail(run, &task->fault);
}

static void work(void *context, int thread)
{
    (void)thread;
    struct run *run = context;
    const struct gi_settings *settings = run->plan->settings;
    struct gi_task task = { 0 };
    struct gi_worker worker = { .plan = run->plan,
                                .scheduler = &run->scheduler,
                                .saving = &run->saving,
                                .gpu = &run->gpu,
                                .bands = run->on_gpu ? &run->gpu.bands : &run->plan->host_bands };
    worker.lane = run->on_gpu ? gi_gpu_lane(settings->gpu, settings->reads, &task.fault)
                              : gi_cpu_lane(settings->simd);
    if (!worker.lane) {
        fail(run, &task.fault);
        return;
    }
    while (gi_scheduler_next(&run->scheduler, &task))
        do_task(run, &worker, &task);
    worker.lane->api->destroy(worker.lane);
}

static void choose_device(struct run *run)
{
    enum gi_device_choice choice = run->plan->settings->device;
    struct gi_error err;
    run->on_gpu = choice != GI_DEVICE_CPU && gi_gpu_open(&run->gpu, run->plan, &err);
    if (run->on_gpu)
        memcpy(run->outcome->gpu_name, run->gpu.info.name, sizeof run->outcome->gpu_name);
    else if (choice == GI_DEVICE_CUDA)
        fail(run, &err);
}

void gi_run(const struct gi_plan *plan, const struct gi_audience *audience,
            struct gi_outcome *outcome)
{
    struct run run = { .plan = plan, .outcome = outcome, .lock = PTHREAD_MUTEX_INITIALIZER };
    gi_scheduler_start(&run.scheduler, plan);
    gi_saving_start(&run.saving, plan, audience);
    choose_device(&run);
    if (outcome->status == GI_OK)
        gi_run_threads(run.on_gpu ? run.gpu.bands.workers : plan->host_bands.workers, work, &run);
    gi_gpu_close(&run.gpu);
    gi_saving_end(&run.saving, outcome);
    gi_scheduler_end(&run.scheduler);
    gi_warn_of_losses(plan, outcome);
}

void gi_outcome_free(struct gi_outcome *outcome)
{
    gi_messages_free(&outcome->errors);
    gi_messages_free(&outcome->warnings);
    free(outcome->outputs);
}

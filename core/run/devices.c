#include "core/run/devices.h"

#include <stdio.h>
#include <unistd.h>

#include "core/base/system.h"
#include "core/run/cuda_start.h"

/* The estimate is seldom this many times too low, so the pace of shorter jobs is not watched. */
static const double WORST_UNDERESTIMATE = 10;
/* Slabs pay only if each worker spends this long on files. */
static const double SLAB_SECONDS = 0.05;
/* CUDA takes up to twice as long to start when every processor is busy, so a few workers wait. */
enum { WORKERS_FOR_ONE_WAITING = 8, WAITING_STEP_US = 1000 };

static void explain(struct gi_devices *devices, const char *reason)
{
    snprintf(devices->reason, sizeof devices->reason, "%.*s", (int)sizeof devices->reason - 1,
             reason);
}

static void map_slabs(struct gi_devices *devices)
{
    gi_slabs_map(&devices->gpu.slabs, devices->workers, devices->plan->settings->memory_bytes);
}

/* A job on whole frames cannot move to the GPU once it has begun. */
static bool has_job_worth_waiting_for(const struct gi_plan *plan, int workers)
{
    for (const struct gi_job *job = plan->jobs.all; job < plan->jobs.all + plan->jobs.count;
         job++) {
        if (!gi_stage_holds_frames(&plan->graph, gi_job_stage(plan, job)))
            continue;
        int at_once = GI_MIN(plan->jobs.stage_counts[job->stage], plan->host_bands.frame_workers);
        double seconds = gi_row_cost(plan, job).kernels * gi_job_shape(plan, job).height;
        if (seconds * at_once / workers > GI_CUDA_START_SECONDS)
            return true;
    }
    return false;
}

/* With `all`, every worker moves to the GPU, and otherwise one. */
static void start_cuda(struct gi_devices *devices, bool all)
{
    if (all && devices->workers > 1)
        map_slabs(devices);
    if (all && devices->workers >= gi_usable_processors())
        devices->early_workers -= devices->workers / WORKERS_FOR_ONE_WAITING;
    devices->gpu_workers = all ? devices->workers : 1;
    explain(devices, all ? "the CPU worked while CUDA started"
                         : "frames so light that only one thread used the GPU");
    gi_cuda_start(devices->plan->settings->gpu);
}

static void choose(struct gi_devices *devices, struct gi_cost cost)
{
    double seconds = gi_cpu_seconds(cost, devices->workers);
    bool is_heavy = gi_jobs_are_heavy(cost, devices->plan->jobs.count);
    if (seconds >= GI_CUDA_START_SECONDS &&
        (!is_heavy || gi_gpu_seconds(cost, devices->workers) < seconds)) {
        start_cuda(devices, is_heavy);
        if (is_heavy && has_job_worth_waiting_for(devices->plan, devices->workers)) {
            devices->early_workers = 0;
            explain(devices, "frames so heavy that the CPU waited for CUDA");
        }
        return;
    }
    explain(devices, "too short a job to start CUDA");
    if (seconds * WORST_UNDERESTIMATE >= GI_CUDA_START_SECONDS)
        devices->pace = (struct gi_pace){ .is_watched = true,
                                          .total = cost,
                                          .jobs = devices->plan->jobs.count,
                                          .workers = devices->workers };
}

void gi_devices_observe(struct gi_devices *devices, struct gi_cost estimated,
                        struct gi_cost measured)
{
    pthread_mutex_lock(&devices->lock);
    enum gi_advice advice = gi_pace_add(&devices->pace, estimated, measured);
    if (advice == GI_GPU_NO_FASTER)
        explain(devices, "the GPU would be no faster");
    if (advice == GI_GPU_FASTER)
        start_cuda(devices, true);
    pthread_mutex_unlock(&devices->lock);
}

bool gi_devices_start(struct gi_devices *devices, const struct gi_plan *plan, struct gi_cost cost,
                      struct gi_error *err)
{
    *devices = (struct gi_devices){ .plan = plan,
                                    .workers = plan->host_bands.workers,
                                    .early_workers = plan->host_bands.workers,
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .reason = "as asked" };
    if (plan->settings->device == GI_DEVICE_AUTO)
        choose(devices, cost);
    if (plan->settings->device != GI_DEVICE_CUDA)
        return true;
    if (cost.files / devices->workers > SLAB_SECONDS)
        map_slabs(devices);
    while (gi_cuda_state() == GI_GPU_STARTING && gi_slabs_touch(&devices->gpu.slabs))
        continue;
    devices->is_open = gi_gpu_open(&devices->gpu, plan, devices->workers, err);
    devices->gpu_workers = devices->workers = devices->gpu.bands.workers;
    return devices->is_open;
}

void gi_devices_end(struct gi_devices *devices, struct gi_device_outcome *outcome)
{
    struct gi_error err;
    if (devices->gpu_workers > 0 && gi_cuda_state() == GI_GPU_FAILED &&
        !gi_gpu_open(&devices->gpu, devices->plan, devices->gpu_workers, &err))
        explain(devices, err.text);
    else if (devices->gpu_workers > 0 && outcome->gpu_tasks == 0 &&
             devices->plan->settings->device == GI_DEVICE_AUTO)
        explain(devices, "done before CUDA was up");
    outcome->threads = devices->workers;
    memcpy(outcome->gpu_name, devices->gpu.info.name, sizeof outcome->gpu_name);
    memcpy(outcome->reason, devices->reason, sizeof outcome->reason);
    gi_gpu_close(&devices->gpu);
}

void gi_devices_make_way(struct gi_devices *devices, int thread, struct gi_scheduler *scheduler)
{
    while (thread == devices->workers - 1 && gi_cuda_state() == GI_GPU_STARTING &&
           gi_slabs_touch(&devices->gpu.slabs))
        continue;
    while (thread >= devices->early_workers && gi_cuda_state() == GI_GPU_STARTING &&
           gi_scheduler_has_more(scheduler))
        usleep(WAITING_STEP_US);
}

static struct gi_queue *open_gpu_queue(struct gi_devices *devices, int thread, struct gi_error *err)
{
    const struct gi_settings *settings = devices->plan->settings;
    pthread_mutex_lock(&devices->lock);
    if (!devices->is_open && devices->gpu_workers > 0) {
        devices->is_open = gi_gpu_open(&devices->gpu, devices->plan, devices->gpu_workers, err);
        devices->gpu_workers =
            devices->is_open ? GI_MIN(devices->gpu_workers, devices->gpu.bands.workers) : 0;
        if (!devices->is_open)
            explain(devices, err->text);
    }
    pthread_mutex_unlock(&devices->lock);
    return thread < devices->gpu_workers ? gi_gpu_worker_queue(&devices->gpu, settings, thread, err)
                                         : NULL;
}

bool gi_devices_may_move(const struct gi_devices *devices, int thread,
                         const struct gi_worker *worker)
{
    return (!worker->queue || worker->queue->on_host) && thread < devices->gpu_workers &&
           gi_cuda_state() != GI_GPU_FAILED;
}

bool gi_devices_equip(struct gi_devices *devices, int thread, struct gi_worker *worker,
                      struct gi_error *err)
{
    const struct gi_settings *settings = devices->plan->settings;
    bool may_move = gi_devices_may_move(devices, thread, worker);
    struct gi_queue *queue =
        may_move && gi_cuda_state() == GI_GPU_UP ? open_gpu_queue(devices, thread, err) : NULL;
    if (!queue && !worker->queue && settings->device != GI_DEVICE_CUDA)
        queue = gi_cpu_queue(settings->simd);
    if (queue) {
        if (worker->queue)
            worker->queue->api->destroy(worker->queue);
        worker->queue = queue;
        worker->bands = queue->on_host ? &devices->plan->host_bands : &devices->gpu.bands;
    }
    return worker->queue != NULL;
}

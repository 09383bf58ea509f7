#include "core/run/scheduler.h"

#include "core/codec/block_cache.h"
#include "core/plan/budget.h"

struct gi_job_progress {
    struct gi_result result;
    int needs_met, users_done;
    int next_row, task_rows; /* task_rows is 0 until the job starts */
    int running;
    bool handed_out, done, failed;
};

static bool uses_block_cache(const struct gi_inputs *inputs)
{
    for (int i = 0; i < inputs->file_count; i++) {
        const struct gi_image_file *file = &inputs->files[i].image;
        for (int page = 0;
             page < file->page_count && file->format && file->format->uses_block_cache; page++)
            if (!file->pages[page].pixels_at)
                return true;
    }
    return false;
}

void gi_scheduler_start(struct gi_scheduler *scheduler, const struct gi_plan *plan,
                        const atomic_int *interrupt)
{
    const struct gi_settings *settings = plan->settings;
    uint64_t block_bytes =
        uses_block_cache(&plan->inputs) ? gi_budget(settings->memory_bytes, GI_BUDGET_BLOCKS) : 0;
    gi_block_cache_configure(gi_budget(settings->memory_bytes, GI_BUDGET_BLOCKS),
                             settings->scratch_folder);
    *scheduler = (struct gi_scheduler){
        .plan = plan,
        .interrupt = interrupt,
        .stores = gi_stores_start(gi_budget(settings->memory_bytes, GI_BUDGET_FRAMES) - block_bytes,
                                  settings->scratch_folder),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .progress = GI_NEW(struct gi_job_progress, (size_t)plan->jobs.count),
    };
    for (int job = 0; job < plan->jobs.count; job++)
        for (int i = 1; i <= plan->jobs.all[job].followers; i++)
            scheduler->progress[job + i].handed_out = true;
}

static int count_records(const struct gi_scheduler *scheduler, int number)
{
    const struct gi_plan *plan = scheduler->plan;
    const struct gi_job *job = &plan->jobs.all[number];
    return scheduler->progress[number].result.records
               ? gi_node_results(&plan->graph.nodes[gi_job_stage(plan, job)->result], job->position)
               : 0;
}

static uint64_t record_bytes(const struct gi_scheduler *scheduler, int job)
{
    const struct gi_records *records = scheduler->progress[job].result.records;
    uint64_t bytes = 0;
    for (int i = 0; i < count_records(scheduler, job); i++)
        bytes += records[i].count * (uint64_t)records[i].column_count * sizeof(double);
    return bytes;
}

static void drop_result(struct gi_scheduler *scheduler, int job)
{
    struct gi_result *result = &scheduler->progress[job].result;
    if (result->store)
        gi_store_give_back(&scheduler->stores, result->store);
    scheduler->record_bytes -= record_bytes(scheduler, job);
    for (int i = 0; i < count_records(scheduler, job) && !result->store; i++)
        free(result->records[i].values);
    free(result->records);
    *result = (struct gi_result){ .warning = result->warning };
}

void gi_scheduler_end(struct gi_scheduler *scheduler)
{
    for (int job = 0; job < scheduler->plan->jobs.count; job++)
        drop_result(scheduler, job);
    gi_stores_end(&scheduler->stores);
    free(scheduler->progress);
}

static bool is_ready(struct gi_scheduler *scheduler, int number)
{
    const struct gi_jobs *jobs = &scheduler->plan->jobs;
    const struct gi_job *job = &jobs->all[number];
    struct gi_job_progress *progress = &scheduler->progress[number];
    for (; progress->needs_met < job->need_count; progress->needs_met++) {
        const struct gi_job_progress *need =
            &scheduler->progress[jobs->needs[job->first_need + (size_t)progress->needs_met]];
        if (!need->done)
            return false;
        progress->failed |= need->failed && !gi_job_stage(scheduler->plan, job)->rolling.results;
    }
    return job->after < 0 || scheduler->progress[job->after].handed_out;
}

/* 0 if the job materializes no frame. */
static size_t stored_row_bytes(const struct gi_plan *plan, const struct gi_job *job)
{
    const struct gi_stage *stage = gi_job_stage(plan, job);
    if (!gi_stage_materializes(stage))
        return 0;
    return gi_node_row_bytes(&plan->graph.nodes[stage->result], gi_job_shape(plan, job).width);
}

/* Later jobs must leave memory for the first open job. That one goes to the scratch file only if no
 * running task will free memory. */
static bool can_afford(const struct gi_scheduler *scheduler, int number)
{
    const struct gi_plan *plan = scheduler->plan;
    const struct gi_job *job = &plan->jobs.all[number];
    size_t row_bytes = stored_row_bytes(plan, job);
    /* Records pile up while a table waits for an earlier frame. */
    if (gi_job_stage(plan, job)->kind == GI_STAGE_MEASURE)
        return number == scheduler->first_open ||
               scheduler->record_bytes <=
                   gi_budget(plan->settings->memory_bytes, GI_BUDGET_REORDER);
    if (row_bytes == 0 || scheduler->progress[number].task_rows > 0)
        return true;
    uint64_t after =
        scheduler->stores.in_use +
        gi_store_bytes(gi_job_stored_shape(plan, job), row_bytes) * (uint64_t)(1 + job->followers);
    if (number > scheduler->first_open)
        return after <= scheduler->stores.budget / 4 * 3;
    return after <= scheduler->stores.budget || scheduler->running_users == 0;
}

static int find_job(struct gi_scheduler *scheduler, bool holds_frames)
{
    /* Looking further ahead would only hold more frames and files. */
    int window = 4 * scheduler->plan->host_bands.workers + 64;
    int end = GI_MIN(scheduler->first_open + window, scheduler->plan->jobs.count);
    bool memory_is_short = false;
    for (int number = scheduler->first_open; number < end; number++) {
        if (scheduler->progress[number].handed_out || !is_ready(scheduler, number))
            continue;
        const struct gi_job *job = &scheduler->plan->jobs.all[number];
        if (!holds_frames &&
            gi_stage_holds_frames(&scheduler->plan->graph, gi_job_stage(scheduler->plan, job)))
            continue;
        bool saves = job->output >= 0;
        if (saves || (!memory_is_short && can_afford(scheduler, number)))
            return number;
        memory_is_short = true;
    }
    return -1;
}

static void start_job(struct gi_scheduler *scheduler, struct gi_job_progress *progress,
                      struct gi_task *task)
{
    const struct gi_plan *plan = scheduler->plan;
    size_t row_bytes = stored_row_bytes(plan, task->job);
    progress->task_rows = gi_job_task_rows(plan, task->job);
    if (row_bytes == 0)
        return;
    for (int i = 0; i <= task->job->followers && !progress->failed; i++) {
        progress[i].result.store = gi_store_take(
            &scheduler->stores, gi_job_stored_shape(plan, task->job), row_bytes, &task->fault);
        progress->failed = !progress[i].result.store;
    }
}

static void mark_handed_out(struct gi_scheduler *scheduler, struct gi_job_progress *progress)
{
    progress->handed_out = true;
    while (scheduler->first_open < scheduler->plan->jobs.count &&
           scheduler->progress[scheduler->first_open].handed_out)
        scheduler->first_open++;
}

static void hand_out(struct gi_scheduler *scheduler, int number, struct gi_task *task)
{
    struct gi_job_progress *progress = &scheduler->progress[number];
    task->job = &scheduler->plan->jobs.all[number];
    task->fault.status = GI_OK;
    if (progress->task_rows == 0 && !progress->failed)
        start_job(scheduler, progress, task);
    int rows_left = gi_job_shape(scheduler->plan, task->job).height - progress->next_row;
    task->failed = progress->failed;
    task->failed_file = NULL;
    task->rows = (struct gi_rows){ progress->next_row, GI_MIN(progress->task_rows, rows_left) };
    progress->next_row += task->rows.count;
    progress->running++;
    scheduler->running_users += task->job->need_count > 0;
    if (task->failed || task->rows.count == rows_left)
        mark_handed_out(scheduler, progress);
}

static bool has_more(const struct gi_scheduler *scheduler)
{
    return !gi_scheduler_is_stopping(scheduler) &&
           scheduler->first_open < scheduler->plan->jobs.count;
}

bool gi_scheduler_has_more(struct gi_scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    bool answer = has_more(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
    return answer;
}

/* Waking one worker is enough if any of them can take the next job. */
static void wake(struct gi_scheduler *scheduler)
{
    if (scheduler->frameless_waiters > 0)
        pthread_cond_broadcast(&scheduler->changed);
    else
        pthread_cond_signal(&scheduler->changed);
}

bool gi_scheduler_next(struct gi_scheduler *scheduler, bool holds_frames, struct gi_task *task)
{
    pthread_mutex_lock(&scheduler->lock);
    int number = -1;
    while (has_more(scheduler) && (number = find_job(scheduler, holds_frames)) < 0) {
        scheduler->frameless_waiters += !holds_frames;
        pthread_cond_wait(&scheduler->changed, &scheduler->lock);
        scheduler->frameless_waiters -= !holds_frames;
    }
    if (number >= 0)
        hand_out(scheduler, number, task);
    /* Each worker that finds work, or the end, wakes the next. */
    wake(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
    return number >= 0;
}

static void complete(struct gi_scheduler *scheduler, const struct gi_job *job,
                     struct gi_job_progress *progress)
{
    const struct gi_jobs *jobs = &scheduler->plan->jobs;
    for (int i = job->followers; i >= 0; i--) {
        progress[i].done = true;
        progress[i].failed = progress->failed || progress[i].result.is_incomplete;
        if (i > 0 && job[i].users == 0)
            drop_result(scheduler, (int)(job - jobs->all) + i);
    }
    scheduler->record_bytes += record_bytes(scheduler, (int)(job - jobs->all));
    for (int i = 0; i < job->need_count; i++) {
        int need = jobs->needs[job->first_need + (size_t)i];
        if (++scheduler->progress[need].users_done == jobs->all[need].users)
            drop_result(scheduler, need);
    }
}

enum gi_job_outcome gi_scheduler_finish(struct gi_scheduler *scheduler, const struct gi_task *task,
                                        bool ok)
{
    struct gi_job_progress *progress = &scheduler->progress[task->job - scheduler->plan->jobs.all];
    enum gi_job_outcome outcome = GI_JOB_GOES_ON;
    pthread_mutex_lock(&scheduler->lock);
    scheduler->running_users -= task->job->need_count > 0;
    if (!ok) {
        progress->failed = true;
        mark_handed_out(scheduler, progress);
    }
    if (--progress->running == 0 && progress->handed_out) {
        complete(scheduler, task->job, progress);
        outcome = progress->failed ? GI_JOB_FAILED : GI_JOB_DONE;
    }
    wake(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
    return outcome;
}

void gi_scheduler_stop(struct gi_scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    scheduler->stopped = true;
    pthread_cond_broadcast(&scheduler->changed);
    pthread_mutex_unlock(&scheduler->lock);
}

bool gi_scheduler_has_failed(const struct gi_scheduler *scheduler, int job)
{
    return scheduler->progress[job].failed;
}

double *gi_scheduler_store_records(struct gi_scheduler *scheduler, struct gi_result *result,
                                   size_t count, struct gi_error *err)
{
    struct gi_records *records = result->records;
    size_t bytes = count * (size_t)records->column_count * sizeof(double);
    pthread_mutex_lock(&scheduler->lock);
    result->store = gi_store_take_bytes(&scheduler->stores, bytes, err);
    pthread_mutex_unlock(&scheduler->lock);
    if (!result->store ||
        !(records->values = gi_store_map(&scheduler->stores, result->store, bytes, err)))
        return NULL;
    records->count = count;
    records->in_scratch = result->store->mapping != NULL;
    return records->values;
}

struct gi_result *gi_scheduler_result(struct gi_scheduler *scheduler, int job)
{
    return &scheduler->progress[job].result;
}

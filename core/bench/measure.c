#include "core/bench/measure.h"

#include "core/base/text.h"
#include "core/base/threads.h"
#include "core/bench/study_setup.h"

enum { MAX_RUNS = 21 };
static const double enough_seconds = 0.3; /* slow kernels get fewer runs */

struct work {
    struct gi_queue *queue;
    const struct gi_kernel *kernel;
    struct gi_call call;
};

static bool launch(void *context, struct gi_error *err)
{
    const struct work *work = context;
    struct gi_call call = work->call;
    return gi_trial_launch(work->queue, work->kernel, &call, err);
}

static bool time_once(struct gi_queue *queue, gi_bench_work *work, void *context, double *seconds,
                      struct gi_error *err)
{
    if (!queue->on_host)
        return gi_gpu_time(queue, work, context, seconds, err);
    double start = gi_seconds();
    bool ok = work(context, err) && queue->api->finish(queue, err);
    *seconds = gi_seconds() - start;
    return ok;
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

bool gi_bench_time(struct gi_queue *queue, gi_bench_work *work, void *context,
                   struct gi_bench_row *row, struct gi_error *err)
{
    double times[MAX_RUNS], total = 0;
    int runs = 0;
    do {
        if (!time_once(queue, work, context, &times[runs], err))
            return false;
        total += times[runs++];
    } while (runs < MAX_RUNS && total < enough_seconds);

    qsort(times, (size_t)runs, sizeof *times, compare_times);
    row->runs = runs;
    row->seconds = (times[(runs - 1) / 2] + times[runs / 2]) / 2;
    return true;
}

/* The checked run is also the warm-up: it takes the page faults and loads the kernel's code. */
static bool check_and_time(struct gi_trial *trial, struct work *work, struct gi_bench_row *row,
                           struct gi_error *err)
{
    if (!launch(work, err) || !gi_trial_check(trial, work->queue, &work->call, err) ||
        !gi_bench_time(work->queue, launch, work, row, err))
        return false;
    row->bytes_per_second = gi_trial_bytes(trial) / row->seconds;
    return true;
}

static bool measure(struct gi_trial *trial, struct gi_queue *queue, const struct gi_study *study,
                    struct gi_bench_row *row, struct gi_error *err)
{
    if (GI_MAX(trial->in.height, trial->out.height) > queue->max_rows)
        return gi_fail(err, GI_BAD_USAGE, "one launch takes at most %d rows", queue->max_rows);
    struct work work = { .queue = queue, .kernel = trial->bench_case->kernel };
    if (!gi_trial_load(trial, queue, &work.call, err))
        return false;
#if GI_WITH_CUDA
    if (study) {
        struct gi_study_setup setup;
        struct gi_error later;
        work.kernel = &setup.kernel;
        work.call.args = &setup;
        bool ok =
            gi_study_open(&setup, study, &work.call, err) && check_and_time(trial, &work, row, err);
        return gi_study_close(&setup, ok ? err : &later) && ok;
    }
#else
    (void)study;
#endif
    return check_and_time(trial, &work, row, err);
}

bool gi_bench_measure(struct gi_trial *trial, struct gi_queue *queue, const struct gi_study *study,
                      struct gi_bench_row *row, struct gi_error *err)
{
    bool timed = measure(trial, queue, study, row, err);
    queue->api->release(queue);
    return gi_bench_conclude(timed, row, err);
}

bool gi_bench_conclude(bool timed, struct gi_bench_row *row, const struct gi_error *err)
{
    if (timed) {
        row->outcome = GI_BENCH_TIMED;
        return true;
    }
    if (err->status != GI_DIFFERENT && err->status != GI_BAD_USAGE)
        return false;
    row->outcome = err->status == GI_DIFFERENT ? GI_BENCH_WRONG : GI_BENCH_UNAVAILABLE;
    row->reason = gi_copy(err->text);
    return true;
}

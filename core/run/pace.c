#include "core/run/pace.h"

#include <math.h>

/* The part of GI_CUDA_START_SECONDS during which the CPU goes on with the work. */
static const double OVERLAP_SECONDS = 0.35;
/* A frame whose kernels take less is done before it has crossed the bus and back. */
static const double ROUND_TRIP_SECONDS = 0.0005;
/* For each worker. Over less time, a few page faults would decide. */
static const double LEAST_SECONDS = 0.02;

double gi_cpu_seconds(struct gi_cost cost, int workers)
{
    return (cost.files + cost.kernels) / workers;
}

double gi_gpu_seconds(struct gi_cost cost, int workers)
{
    return fmax(cost.files / workers, cost.bus);
}

bool gi_jobs_are_heavy(struct gi_cost cost, int jobs)
{
    return cost.kernels / jobs > ROUND_TRIP_SECONDS;
}

static double correction(double measured, double estimated)
{
    return estimated > 0 ? measured / estimated : 1;
}

enum gi_advice gi_pace_add(struct gi_pace *pace, struct gi_cost estimated, struct gi_cost measured)
{
    if (!pace->is_watched)
        return GI_NO_ADVICE;
    gi_cost_add(&pace->estimated, estimated, 1);
    gi_cost_add(&pace->measured, measured, 1);
    pace->tasks++;
    if (gi_cpu_seconds(pace->measured, GI_MIN(pace->tasks, pace->workers)) < LEAST_SECONDS ||
        2 * pace->tasks < pace->workers)
        return GI_NO_ADVICE;

    struct gi_cost left = pace->total;
    gi_cost_add(&left, pace->estimated, -1);
    left.files *= correction(pace->measured.files, pace->estimated.files);
    left.kernels *= correction(pace->measured.kernels, pace->estimated.kernels);
    double on_cpu = gi_cpu_seconds(left, pace->workers);
    if (on_cpu < GI_CUDA_START_SECONDS)
        return GI_NO_ADVICE;

    double on_gpu = GI_CUDA_START_SECONDS +
                    (1 - OVERLAP_SECONDS / on_cpu) * gi_gpu_seconds(left, pace->workers);
    if (on_gpu >= on_cpu || !gi_jobs_are_heavy(left, pace->jobs))
        return GI_GPU_NO_FASTER;
    pace->is_watched = false;
    return GI_GPU_FASTER;
}

/* Whether the GPU would finish a run sooner, by the cost model as corrected by the tasks so far. */
#ifndef GI_CORE_RUN_PACE_H
#define GI_CORE_RUN_PACE_H

#include "core/plan/cost_model.h"

/* About what it takes to start CUDA, give the workers their buffers, and end it again. */
#define GI_CUDA_START_SECONDS 0.5

/* How long the work takes on either device, once that is ready. */
double gi_cpu_seconds(struct gi_cost cost, int workers);
double gi_gpu_seconds(struct gi_cost cost, int workers);
/* Whether a job's kernels take longer than its way to the GPU and back. */
bool gi_jobs_are_heavy(struct gi_cost cost, int jobs);

struct gi_pace {
    bool is_watched; /* cleared once the GPU has been advised */
    struct gi_cost total;
    int jobs, workers;

    int tasks;                          /* done so far */
    struct gi_cost estimated, measured; /* of those tasks */
};

enum gi_advice { GI_NO_ADVICE, GI_GPU_NO_FASTER, GI_GPU_FASTER };

/* Takes in a task that the CPU has done. */
enum gi_advice gi_pace_add(struct gi_pace *pace, struct gi_cost estimated, struct gi_cost measured);

#endif

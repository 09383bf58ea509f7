/* Which workers use the GPU, and from when. */
#ifndef GI_CORE_RUN_DEVICES_H
#define GI_CORE_RUN_DEVICES_H

#include "core/run/pace.h"
#include "core/run/worker.h"

struct gi_devices {
    const struct gi_plan *plan;
    struct gi_gpu gpu;
    int workers;
    atomic_int gpu_workers;   /* the threads numbered below this move to the GPU once it is up */
    atomic_int early_workers; /* and those below this work while CUDA starts */

    pthread_mutex_t lock; /* guards the fields below */
    bool is_open;
    struct gi_pace pace;
    char reason[512];
};

/* Call gi_devices_end also after a failure. */
bool gi_devices_start(struct gi_devices *devices, const struct gi_plan *plan, struct gi_cost cost,
                      struct gi_error *err);
void gi_devices_end(struct gi_devices *devices, struct gi_device_outcome *outcome);

/* Call after each task that has succeeded. Under `auto`, it may start CUDA after all. */
void gi_devices_observe(struct gi_devices *devices, struct gi_cost estimated,
                        struct gi_cost measured);

/* Call before each task. While CUDA starts, some threads clear the slabs or sleep. */
void gi_devices_make_way(struct gi_devices *devices, int thread, struct gi_scheduler *scheduler);

/* Whether the worker is to move to the GPU, and has not yet. */
bool gi_devices_may_move(const struct gi_devices *devices, int thread,
                         const struct gi_worker *worker);

/* Call before each task. Gives the worker its first queue, or moves it to the GPU. */
bool gi_devices_equip(struct gi_devices *devices, int thread, struct gi_worker *worker,
                      struct gi_error *err);

#endif

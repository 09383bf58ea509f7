/* What a run did, and the callbacks that report on it meanwhile. */
#ifndef GI_CORE_RUN_OUTCOME_H
#define GI_CORE_RUN_OUTCOME_H

#include <stdatomic.h>

#include "core/base/failures.h"
#include "core/base/messages.h"
#include "kernels/samples/pack.h"

/* What was stretched over the type, or over the colour map, for one page. */
struct gi_used_range {
    int page;
    int channel; /* of the frame, or -1 for all */
    double low, high;
};

struct gi_output_outcome {
    bool written;
    bool is_untagged; /* its inherited nodata value was removed, as valid samples equal it */
    struct gi_used_range *ranges; /* by page, then by channel */
    size_t range_count;
    uint64_t counts[GI_PACK_COUNTS];
};

/* Reading includes decoding, computing includes transfers, and writing includes encoding. */
enum gi_phase { GI_PHASE_READ, GI_PHASE_COMPUTE, GI_PHASE_WRITE, GI_PHASE_WAIT, GI_PHASES };

struct gi_device_outcome {
    int threads;
    uint64_t cpu_tasks, gpu_tasks;
    char gpu_name[256];
    char reason[512]; /* for the choice */
};

/* Start it zeroed. */
struct gi_outcome {
    struct gi_failures failures;
    struct gi_messages warnings;
    struct gi_output_outcome *outputs; /* one for each of the plan's; NULL if it never started */
    int output_count;
    const struct gi_input
        *first_rounded; /* the first file with integers that float32 cannot hold */
    struct gi_device_outcome device;
    uint64_t bytes;            /* of samples, read and written */
    double seconds[GI_PHASES]; /* summed over the threads */
};

struct gi_progress {
    int64_t frames_done, frames; /* of the longest series */
    uint64_t bytes;
    double fraction; /* of the work, from 0 to 1 */
};

/* Any of these may be NULL. Any thread may call them. */
struct gi_callbacks {
    void *context;
    /* Under GI_PURPOSE_CHECK: gets each finished output as a temporary file, which is then deleted.
     */
    void (*inspect)(void *context, int output, const char *path);
    /* Gets the finished table for standard output, as a temporary file that is then deleted. */
    bool (*print)(void *context, const char *path, struct gi_error *err);
    /* These two are called one at a time. */
    void (*progress)(void *context, const struct gi_progress *progress);
    void (*failure)(void *context, const char *cause);
    /* Once this is not 0, the run stops as soon as it can. A signal handler may set it. */
    const atomic_int *interrupt;
};

void gi_outcome_free(struct gi_outcome *outcome);

#endif

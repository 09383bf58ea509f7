/* What a run did. Start it zeroed. */
#ifndef GI_CORE_RUN_OUTCOME_H
#define GI_CORE_RUN_OUTCOME_H

#include "core/base/messages.h"
#include "kernels/samples/pack.h"

struct gi_output_outcome {
    bool written;
    uint64_t counts[GI_PACK_COUNTS];
};

struct gi_outcome {
    enum gi_status status;
    struct gi_messages errors, warnings;
    struct gi_output_outcome *outputs; /* one for each of the plan's */
    char gpu_name[256];                /* empty if no GPU took part */
};

/* Those who follow a run as it goes. Any thread may make the calls. */
struct gi_audience {
    void *context;
    /* Under GI_PURPOSE_CHECK: gets each whole output as a temporary file, which then goes. */
    void (*inspect)(void *context, int output, const char *path);
};

void gi_outcome_free(struct gi_outcome *outcome);

#endif

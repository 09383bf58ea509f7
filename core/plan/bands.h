/* Chooses each stage's band height for one kind of device, and how many workers fit in memory. */
#ifndef GI_CORE_PLAN_BANDS_H
#define GI_CORE_PLAN_BANDS_H

#include "core/plan/stage.h"

struct gi_band_limits {
    bool on_device;
    uint64_t memory_bytes; /* all of --memory */
    uint64_t
        typed_bytes; /* if not 0, what a refusal names instead: `memory_bytes` is only a trial */
    int threads;
    int max_rows; /* of one plane */
};

struct gi_stage_bands {
    int rows;
    int halo;       /* the rows that are read besides a band's own, counted in rows of the result */
    uint64_t bytes; /* for one worker */
    int *instruction_rows; /* the most rows that each instruction's buffer holds */
};

struct gi_bands {
    struct gi_stage_bands *stages;
    int stage_count;
    int workers;
    /* Only the first `frame_workers` take the stages that hold whole frames, with up to
     * `frame_bytes` more each. The others go on with bands. */
    int frame_workers;
    uint64_t frame_bytes;
    uint64_t bytes;      /* one worker's buffers for all the stages */
    uint64_t wanted_cap; /* after a failure, the --memory that these stages need; else 0 */
    bool keep_buffers;   /* if false, a worker must free its buffers when it changes stage */
};

/* Fails, naming the --memory that would do, if one row of some stage does not fit. Call
 * gi_bands_free also after a failure. */
bool gi_bands_choose(const struct gi_graph *graph, const struct gi_stages *stages,
                     struct gi_band_limits limits, struct gi_bands *bands, struct gi_error *err);
void gi_bands_free(struct gi_bands *bands);

#endif

/* How tall each stage's bands are on one kind of device, and how many workers the memory holds. */
#ifndef GI_CORE_PLAN_BANDS_H
#define GI_CORE_PLAN_BANDS_H

#include "core/plan/stage.h"

/* More would save less on the masters than they lose on the files. */
enum { GI_MOST_ABREAST = 2 };

struct gi_band_limits {
    bool on_device;
    uint64_t memory_bytes; /* the whole cap */
    int threads;
    int max_rows; /* of one plane */
};

struct gi_stage_bands {
    int rows;
    int halo;              /* what is read besides a band's own rows, in rows of the result */
    bool abreast;          /* a worker should take each band through several frames in turn */
    int overlap_rows;      /* the most that each of them keeps of an item, for its next band */
    uint64_t bytes;        /* for one worker */
    int *instruction_rows; /* the most that each item holds */
};

struct gi_bands {
    struct gi_stage_bands *stages;
    int stage_count;
    int workers;
    uint64_t bytes;    /* of one worker's buffers for all the stages */
    bool keep_buffers; /* whether it can afford them at once */
};

/* Fails, with the cap that would do, if one row of some stage does not fit. `bands` needs
 * gi_bands_free either way. */
bool gi_bands_choose(const struct gi_graph *graph, const struct gi_stages *stages,
                     struct gi_band_limits limits, struct gi_bands *bands, struct gi_error *err);
void gi_bands_free(struct gi_bands *bands);

#endif

/* How to run a pipeline. None of it changes an output's bytes. */
#ifndef GI_CORE_PLAN_SETTINGS_H
#define GI_CORE_PLAN_SETTINGS_H

#include "core/backend/backend.h"

enum gi_device_choice { GI_DEVICE_AUTO, GI_DEVICE_CPU, GI_DEVICE_CUDA };

enum gi_purpose {
    GI_PURPOSE_RUN,
    GI_PURPOSE_CHECK,  /* outputs that have a reference are made only to be inspected */
    GI_PURPOSE_UPDATE, /* those outputs replace their references */
};

/* Shard `index`, from 0, of `count`. A count of 0 means all the outputs. */
struct gi_shard {
    int index, count;
};

struct gi_settings {
    enum gi_purpose purpose;
    enum gi_device_choice device;
    int gpu;
    enum gi_reads reads;
    enum gi_simd_level simd;
    int threads, open_files;
    uint64_t memory_bytes;
    const char *scratch_folder;
    struct gi_shard shard;
    bool keep_going, resume, sync;
    bool strict;           /* a warning is a failure */
    bool keeps_no_records; /* for --resume, and so leaves no state directory */
};

#endif

/* Times kernels on one device beside a plain copy, having checked their results. */
#ifndef GI_CORE_BENCH_BENCH_H
#define GI_CORE_BENCH_BENCH_H

#include "core/plan/settings.h"

enum gi_bench_outcome { GI_BENCH_TIMED, GI_BENCH_UNAVAILABLE, GI_BENCH_WRONG };

struct gi_bench_row {
    const char *label, *op; /* `op` is NULL for the copy */
    const char *variant;    /* how it reads, or the vector level */
    enum gi_bench_outcome outcome;
    char *reason; /* why it was not timed */
    int runs;
    double seconds;          /* their median */
    double bytes_per_second; /* read plus written */
};

struct gi_bench_report {
    char device[16]; /* as --device takes it */
    char name[256];
    struct gi_size size;
    struct gi_bench_row *rows; /* the copy comes first */
    int row_count;
};

/* Times the cases of `op`, or all for NULL, on one CPU core or on the settings' GPU. A zero `size`
 * picks the device's default. `report` needs gi_bench_report_free either way. */
bool gi_bench_run(const struct gi_settings *settings, bool on_gpu, const char *op,
                  struct gi_size size, struct gi_bench_report *report, struct gi_error *err);
void gi_bench_report_free(struct gi_bench_report *report);

#endif

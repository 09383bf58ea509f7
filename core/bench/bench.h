/* `gpuimg bench`: checks kernels on one device, and times them beside a plain copy. */
#ifndef GI_CORE_BENCH_BENCH_H
#define GI_CORE_BENCH_BENCH_H

#include "core/bench/measure.h"
#include "core/plan/settings.h"

struct gi_bench_report {
    char device[16]; /* as --device takes it */
    char name[256];
    struct gi_size size;
    struct gi_bench_row *rows; /* the copy comes first */
    int row_count;
};

/* Times the cases of `op`, or all for NULL, on one CPU core or on the settings' GPU. A zero `size`
 * picks the device's default. Free `report` even after a failure. */
bool gi_bench_run(const struct gi_settings *settings, bool on_gpu, const char *op,
                  struct gi_size size, struct gi_bench_report *report, struct gi_error *err);
void gi_bench_report_free(struct gi_bench_report *report);

#endif

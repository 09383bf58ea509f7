/* How a saved frame's values become the samples of its page: by a type, a stretch or a colour map.
 */
#ifndef GI_CORE_RUN_SINKS_CONVERSION_H
#define GI_CORE_RUN_SINKS_CONVERSION_H

#include "core/run/worker.h"
#include "kernels/picture/paint.h"

struct gi_conversion {
    const struct gi_kernel *kernel;
    struct gi_paint_args args; /* a pack kernel takes only their first member */
    const struct gi_save_args *keys;
    const struct gi_records *ranges; /* measured: one, or one for each channel; else NULL */
    struct gi_span channels;         /* of the frame */
};

/* For the worker's job. */
struct gi_conversion gi_conversion_for(const struct gi_worker *worker);

/* Notes the page's ranges, if it has any, in the run's outcome. */
void gi_conversion_report(const struct gi_worker *worker, const struct gi_conversion *conversion);

/* Queues the kernel for each channel of the band that the page takes. */
bool gi_conversion_launch(struct gi_worker *worker, struct gi_conversion *conversion,
                          const struct gi_view *band, const struct gi_view *packed,
                          uint64_t *counts, struct gi_error *err);

#endif

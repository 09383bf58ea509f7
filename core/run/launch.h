/* Launches kernels on views, one channel at a time. */
#ifndef GI_CORE_RUN_LAUNCH_H
#define GI_CORE_RUN_LAUNCH_H

#include "core/run/worker.h"

/* Gives the call the working space that its kernel asks for. */
bool gi_band_temp(struct gi_worker *worker, const struct gi_kernel *kernel, struct gi_size in,
                  int out_rows, struct gi_call *call, struct gi_error *err);

/* Fills in the planes of `call->channel`, and launches. */
bool gi_launch_channel(struct gi_worker *worker, const struct gi_kernel *kernel,
                       struct gi_call *call, const struct gi_view *const *in,
                       const struct gi_view *out, struct gi_error *err);
/* The same for each channel of `out`. */
bool gi_band_launch(struct gi_worker *worker, const struct gi_kernel *kernel, struct gi_call call,
                    const struct gi_view *const *in, const struct gi_view *out,
                    struct gi_error *err);

#endif

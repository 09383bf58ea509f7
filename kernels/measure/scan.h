/* Passes through a streamed frame that give its moments, percentiles and counts. */
#ifndef GI_KERNELS_MEASURE_SCAN_H
#define GI_KERNELS_MEASURE_SCAN_H

#include "kernels/frame_op.h"
#include "kernels/measure/moments.h"
#include "kernels/measure/select.h"

GI_BEGIN_C

/* The working memory of the functions below. */
struct gi_scan {
    struct gi_plane row_moments; /* of some rows of one channel */
    struct gi_moments *host_row_moments;
    struct gi_moments *moments; /* the result, for each channel */
    struct gi_plane counts;     /* one row of uint64 */
    uint64_t *host_counts;
};

/* For `prepare`. Each makes room for the function of its name. Only one of the last two may be
 * used. */
void gi_scan_prepare_moments(struct gi_scan *, struct gi_scratch *, struct gi_shape);
void gi_scan_prepare_select(struct gi_scan *, struct gi_scratch *, int channels);
void gi_scan_prepare_counts(struct gi_scan *, struct gi_scratch *, size_t count);

/* Each of these gives false if the run has failed. */

/* Fills `moments`, in one pass. */
bool gi_scan_moments(struct gi_frame_call *, const struct gi_scan *, bool finite_only);

/* One percentile of each channel, at `results`, `results + stride` and so on. */
bool gi_scan_percentiles(struct gi_frame_call *, const struct gi_scan *, double percent,
                         double *results, size_t stride);
/* Takes a copy of the selection through its rounds for each channel, and gives its first `wanted`
 * percentiles in the same way. */
bool gi_scan_select_each(struct gi_frame_call *, const struct gi_scan *, struct gi_selection,
                         int wanted, double *results, size_t stride);
/* Takes one selection through its rounds, over all channels together. */
bool gi_scan_select(struct gi_frame_call *, const struct gi_scan *, struct gi_selection *);

/* Runs a kernel that counts on all channels, in one pass, and fills `host_counts`. */
bool gi_scan_counts(struct gi_frame_call *, const struct gi_scan *, const struct gi_kernel *,
                    const void *args, size_t count);

GI_END_C

#endif

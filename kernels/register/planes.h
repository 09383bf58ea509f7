/* Steps on whole planes that both methods of register use. */
#ifndef GI_KERNELS_REGISTER_PLANES_H
#define GI_KERNELS_REGISTER_PLANES_H

#include "kernels/frame_op.h"
#include "kernels/window/window.h"

static inline struct gi_size gi_plane_size(struct gi_plane plane)
{
    return (struct gi_size){ plane.width, plane.height };
}

void gi_launch_on_plane(struct gi_frame_call *, const struct gi_kernel *, const void *args,
                        struct gi_plane out, struct gi_plane in);

/* The sum of the image's channels, which serves as their mean. If there are several, it is made in
 * `room`, and `spare` is overwritten. */
struct gi_plane gi_sum_channels(struct gi_frame_call *, const struct gi_image *,
                                struct gi_plane room, struct gi_plane spare);

/* A Gaussian blur out to three sigmas. */
struct gi_blur {
    struct gi_window window;
    struct gi_plane weights;
    float *host_weights;
    double sigma;
};

/* `edges` gives the border and the treatment of NaN. */
struct gi_blur gi_blur_prepare(struct gi_scratch *, struct gi_size, double sigma,
                               struct gi_window edges);
/* Call it in each `run`, before the first blur. */
void gi_blur_begin(struct gi_frame_call *, const struct gi_blur *);
void gi_blur_run(struct gi_frame_call *, const struct gi_blur *, struct gi_plane out,
                 struct gi_plane in);

/* Memory for gi_fetch_plane, which needs none on the CPU. */
void *gi_fetch_prepare(struct gi_scratch *, struct gi_size);
/* Waits, and makes `plane` one that the host can read. Gives what `wait` does. */
bool gi_fetch_plane(struct gi_frame_call *, struct gi_plane *plane, void *memory);

#endif

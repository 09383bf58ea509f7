/* How a frame's content has moved from where it lies in the reference. */
#ifndef GI_KERNELS_REGISTER_MOTION_H
#define GI_KERNELS_REGISTER_MOTION_H

#include "kernels/frame_op.h"

struct gi_motion {
    /* From the reference to the frame, in pixels from their centres. It only shifts, turns and
     * scales. */
    struct gi_affine map;
    double score;
    const char *failure; /* why there is no trustworthy match, or NULL; static */
};

static inline struct gi_motion gi_no_match(double score, const char *failure)
{
    return (struct gi_motion){ gi_affine_shift(0, 0), score, failure };
}

/* A way of measuring. The images are what its `describe` makes of the frames, if it has one. */
struct gi_register_method {
    const struct gi_frame_op *describe;
    double cost; /* see struct gi_frame_op */
    size_t work_size;
    void (*prepare)(const void *args, const struct gi_frame_shapes *, struct gi_scratch *,
                    void *work);
    struct gi_motion (*measure)(struct gi_frame_call *, const struct gi_image *reference,
                                const struct gi_image *frame, double max_shift);
};

extern const struct gi_register_method gi_by_translation, gi_by_stars;

#endif

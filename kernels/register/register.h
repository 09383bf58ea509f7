/* The frame operations that register is made of. Their records have one row for each frame. */
#ifndef GI_KERNELS_REGISTER_REGISTER_H
#define GI_KERNELS_REGISTER_REGISTER_H

#include "kernels/register/motion.h"
#include "kernels/warp/warp.h"

enum gi_on_failure { GI_ON_FAILURE_ERROR, GI_ON_FAILURE_KEEP, GI_ON_FAILURE_BLANK };

enum gi_matching {
    GI_MATCH_FIRST,
    GI_MATCH_PREVIOUS,
    GI_MATCH_NAMED, /* the second input is the reference */
    /* The second input is the records of GI_MATCH_PREVIOUS. A frame that failed there is matched
     * with the first, so that one bad frame need not cut off all that follow it. */
    GI_MATCH_AFTER_GAPS,
};

struct gi_match_args {
    const struct gi_register_method *method;
    enum gi_matching matching;
    double max_shift;
    bool must_match;
};

/* Measures each frame. It takes `args`. */
struct gi_frame_op gi_match_op(const struct gi_match_args *args);

/* Turns motions from the previous frame into motions from the first. It takes no args. */
extern const struct gi_frame_op gi_add_up_motions;

/* Moves each frame of its first input back by the motion in its second. */
extern const struct gi_frame_op gi_move_back;

struct gi_move_back_args {
    struct gi_sampling sampling;
    int on_failure; /* enum gi_on_failure */
};

#endif

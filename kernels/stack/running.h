/* Statistics over frames computed in one pass: a float64 state is updated with each frame, and a
 * final kernel turns the state into pixels.
 *
 * The state starts as zeros, and has these components:
 *   0  the number of samples used
 *   1  their sum, their extreme, or for `std` the sum of their distances from the first
 *   2  `std` only: that first sample, which keeps a large offset out of the squares
 *   3  `std` only: the sum of the squared distances */
#ifndef GI_KERNELS_STACK_RUNNING_H
#define GI_KERNELS_STACK_RUNNING_H

#include <math.h>

#include "kernels/stack/stack.h"

GI_BEGIN_C

enum { GI_RUNNING_COMPONENTS = 2, GI_SPREAD_COMPONENTS = 4 };

/* in[0] is the state and in[1] the frame. The second is for `std`, the first for the rest. */
extern const struct gi_kernel gi_running_kernel, gi_spread_kernel;
GI_DECLARE_PATHS(gi_running);

/* For the states of those two. */
extern const struct gi_kernel gi_running_end_kernel, gi_spread_end_kernel;
GI_DECLARE_PATHS(gi_running_end);

GI_SHARED int gi_running_components(int method)
{
    return method == GI_STACK_STD ? GI_SPREAD_COMPONENTS : GI_RUNNING_COMPONENTS;
}

/* Of equal values, signed zeros included, an extreme keeps the first. */
GI_SHARED void gi_running_take(const struct gi_stack_args *args, double *state, double sample)
{
    bool is_nan = sample != sample, is_first = state[0] == 0;
    if (is_nan && (args->omits_nan || args->method == GI_STACK_COUNT))
        return;
    state[0] += 1;
    if (args->method == GI_STACK_MIN || args->method == GI_STACK_MAX) {
        bool beats = args->method == GI_STACK_MIN ? sample < state[1] : sample > state[1];
        state[1] = is_first || is_nan || beats ? sample : state[1];
    } else if (args->method == GI_STACK_STD) {
        state[2] = is_first ? sample : state[2];
        double distance = sample - state[2];
        state[1] += distance;
        state[3] += distance * distance;
    } else {
        state[1] += sample;
    }
}

GI_SHARED float gi_running_result(const struct gi_stack_args *args, const double *state)
{
    double count = state[0];
    if (args->method == GI_STACK_COUNT || args->method == GI_STACK_SUM)
        return (float)(args->method == GI_STACK_SUM ? state[1] : count);
    if (count <= (args->method == GI_STACK_STD ? args->ddof : 0))
        return gi_nan();
    if (args->method != GI_STACK_STD)
        return (float)(args->method == GI_STACK_MEAN ? state[1] / count : state[1]);
    double squares = state[3] - state[1] * state[1] / count;
    return (float)sqrt((squares < 0 ? 0 : squares) / (count - args->ddof));
}

GI_END_C

#endif

#include "kernels/simd.h"
#include "kernels/stack/running.h"

GI_INLINE void take(int method, gi_vlong omits_nan, gi_vdouble *state, gi_vdouble sample)
{
    const gi_vdouble zero = { 0 };
    gi_vlong is_nan = sample != sample, is_first = state[0] == 0, used = ~(is_nan & omits_nan);
    state[0] = gi_vselect_f64(used, state[0] + 1, state[0]);
    if (method == GI_STACK_MIN || method == GI_STACK_MAX) {
        gi_vlong beats = method == GI_STACK_MIN ? sample < state[1] : sample > state[1];
        state[1] = gi_vselect_f64(used & (is_first | is_nan | beats), sample, state[1]);
        return;
    }
    if (method == GI_STACK_STD) {
        state[2] = gi_vselect_f64(used & is_first, sample, state[2]);
        sample -= state[2];
        state[3] += gi_vselect_f64(used, sample * sample, -zero);
    }
    state[1] += gi_vselect_f64(used, sample, -zero);
}

GI_INLINE void take_rows(int method, const struct gi_call *call)
{
    const struct gi_stack_args *args = call->args;
    const struct gi_plane *out = &call->out;
    gi_vlong omits_nan = (gi_vlong){ 0 } - (args->omits_nan || args->method == GI_STACK_COUNT);
    ptrdiff_t width = out->width, stride = gi_component_start(out->width, 1);
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        const double *before = gi_plane_row(&call->in[0], y);
        const float *frame = gi_plane_row(&call->in[1], y);
        double *after = gi_plane_row(out, y);
        for (ptrdiff_t x = 0; x < width; x += GI_F64_LANES) {
            gi_vdouble state[GI_SPREAD_COMPONENTS];
#pragma GCC unroll 4
            for (int component = 0; component < gi_running_components(method); component++)
                state[component] = gi_vload_f64(before + component * stride + x);
            take(method, omits_nan, state, gi_vload_widened(frame + x));
#pragma GCC unroll 4
            for (int component = 0; component < gi_running_components(method); component++)
                gi_vstore_f64(after + component * stride + x, state[component]);
        }
    }
}

void GI_SIMD_NAME(gi_running)(const struct gi_call *call)
{
    int method = ((const struct gi_stack_args *)call->args)->method;
    if (method == GI_STACK_MIN)
        take_rows(GI_STACK_MIN, call);
    else if (method == GI_STACK_MAX)
        take_rows(GI_STACK_MAX, call);
    else if (method == GI_STACK_STD)
        take_rows(GI_STACK_STD, call);
    else
        take_rows(GI_STACK_SUM, call);
}

/* gi_running_result. */
GI_INLINE gi_vdouble result_of(const struct gi_stack_args *args, const double *state,
                               ptrdiff_t stride)
{
    const gi_vdouble zero = { 0 };
    gi_vdouble count = gi_vload_f64(state), value = gi_vload_f64(state + stride);
    if (args->method == GI_STACK_COUNT || args->method == GI_STACK_SUM)
        return args->method == GI_STACK_SUM ? value : count;
    if (args->method != GI_STACK_STD)
        return gi_vselect_f64(count <= 0, zero + NAN,
                              args->method == GI_STACK_MEAN ? value / count : value);
    double ddof = args->ddof;
    gi_vdouble squares = gi_vload_f64(state + 3 * stride) - value * value / count;
    return gi_vselect_f64(
        count <= ddof, zero + NAN,
        gi_vsqrt_f64(gi_vselect_f64(squares < 0, zero, squares) / (count - ddof)));
}

void GI_SIMD_NAME(gi_running_end)(const struct gi_call *call)
{
    const struct gi_stack_args args = *(const struct gi_stack_args *)call->args;
    const struct gi_plane *out = &call->out;
    ptrdiff_t width = out->width, stride = gi_component_start(out->width, 1);
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        const double *state = gi_plane_row(&call->in[0], y);
        float *result = gi_plane_row(out, y);
        for (ptrdiff_t x = 0; x < width; x += GI_F64_LANES)
            gi_vstore_narrowed(result + x, result_of(&args, state + x, stride));
    }
}

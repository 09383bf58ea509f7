#include "kernels/samples/unpack.h"

void gi_unpack_note_rounding(const struct gi_call *call, int y)
{
    for (int x = 0; x < call->out.width; x++)
        if (gi_unpack_rounds(call->args, gi_plane_row(&call->in[0], y), call->channel, x))
            call->counts[0] = 1;
}

void gi_unpack_scaled_row(const struct gi_call *call, int y)
{
    struct gi_scale scale = gi_unpack_scale(call->args, call->channel);
    for (int x = 0; x < call->out.width; x++)
        if (gi_unpack_scaled_pixel(call->args, scale, gi_plane_row(&call->in[0], y), call->channel,
                                   x, gi_plane_row(&call->out, y)) &&
            call->counts)
            call->counts[0] = 1;
}

void gi_unpack_reference(const struct gi_call *call)
{
    const struct gi_unpack_args *args = call->args;
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        if (args->scales) {
            gi_unpack_scaled_row(call, y);
            continue;
        }
        for (int x = 0; x < out->width; x++)
            gi_unpack_pixel(call->args, gi_plane_row(&call->in[0], y), call->channel, x,
                            gi_plane_row(out, y));
        if (call->counts)
            gi_unpack_note_rounding(call, y);
    }
}

#define UNPACKING                                                                    \
    .reads_samples = true, .keeps_units = gi_always, .cpu = GI_CPU_PATHS(gi_unpack), \
    .cuda = GI_CUDA_PATH(gi_unpack)

const struct gi_kernel gi_unpack_kernel = { .name = "unpack", UNPACKING };
const struct gi_kernel gi_unpack_f64_kernel = { .name = "unpack", .f64_output = true, UNPACKING };
const struct gi_kernel gi_widen_kernel = { .name = "widen", .f64_output = true, UNPACKING };
const struct gi_kernel gi_narrow_kernel = { .name = "narrow", .f64_inputs = 1, UNPACKING };

const struct gi_unpack_args gi_widen_args = { .type = GI_FLOAT32, .channels = 1, .f64 = true };
const struct gi_unpack_args gi_narrow_args = { .type = GI_FLOAT64, .channels = 1 };

#include "kernels/samples/pack.h"

void gi_pack_row_from(const struct gi_call *call, int y, int from)
{
    const struct gi_pack_args *args = call->args;
    const void *row = gi_plane_row(&call->in[0], y);
    void *samples = gi_plane_row(&call->out, y);
    for (int x = from; x < call->out.width; x++) {
        double value = args->f64 ? ((const double *)row)[x] : ((const float *)row)[x];
        unsigned events = gi_pack_pixel(args, value, samples, call->channel, x);
        for (int i = 0; events; i++, events >>= 1)
            call->counts[i] += events & 1;
    }
}

void gi_pack_reference(const struct gi_call *call)
{
    for (int row = 0; row < call->out.rows.count; row++)
        gi_pack_row_from(call, call->out.rows.first + row, 0);
}

#define PACKING .name = "pack", .cpu = GI_CPU_PATHS(gi_pack), .cuda = GI_CUDA_PATH(gi_pack)

const struct gi_kernel gi_pack_kernel = { PACKING };
const struct gi_kernel gi_pack_f64_kernel = { PACKING, .f64_inputs = 1 };

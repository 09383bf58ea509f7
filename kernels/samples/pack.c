#include "kernels/samples/pack.h"

#include "kernels/simd.h"

void gi_pack_row_from(const struct gi_call *call, int y, int from)
{
    const struct gi_pack_args *args = call->args;
    const void *row = gi_plane_row(&call->in[0], y);
    void *samples = gi_plane_row(&call->out, y);
    for (int x = from; x < call->out.width; x++) {
        double value = args->f64 ? ((const double *)row)[x] : ((const float *)row)[x];
        gi_pack_tally(call->counts, gi_pack_pixel(args, value, samples, call->channel, x));
    }
}

void gi_pack_reference(const struct gi_call *call)
{
    for (int row = 0; row < call->out.rows.count; row++)
        gi_pack_row_from(call, call->out.rows.first + row, 0);
}

/* How many of the first samples are surely finite. A product with zero is NaN for any other. */
static size_t skip_finite(const float *samples, size_t count)
{
    gi_vint others = { 0 };
    size_t at = 0;
#pragma GCC unroll 4
    for (; at + GI_LANES <= count; at += GI_LANES)
        others |= (gi_vint)(gi_vload(samples + at) * 0) & INT32_MAX;
    return gi_vany(others) ? 0 : at;
}

void gi_count_special_samples(const void *samples, size_t bytes, enum gi_sample_type type,
                              double nodata, uint64_t *counts)
{
    struct gi_nodata marker = gi_nodata_for(nodata, type);
    size_t count = bytes / gi_sample_bytes(type);
    if (!marker.matches && !gi_sample_traits[type].is_float)
        return;
    for (size_t i = type == GI_FLOAT32 && !marker.matches ? skip_finite(samples, count) : 0;
         i < count; i++) {
        double value =
            type == GI_FLOAT64 ? ((const double *)samples)[i] : gi_sample_float(samples, i, type);
        bool is_hole = isnan(value) || gi_sample_is_nodata(samples, i, type, marker);
        counts[GI_PACKED_NAN] += is_hole;
        counts[GI_PACKED_INF] += !is_hole && isinf(value);
    }
}

#define PACKING .name = "pack", .cpu = GI_CPU_PATHS(gi_pack), .cuda = GI_CUDA_PATH(gi_pack)

const struct gi_kernel gi_pack_kernel = { PACKING };
const struct gi_kernel gi_pack_f64_kernel = { PACKING, .f64_inputs = 1 };

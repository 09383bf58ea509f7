#include "kernels/debayer/debayer.h"
#include "kernels/simd.h"

GI_INLINE gi_vfloat beside(const float *at)
{
    return gi_vload(at - 1) + gi_vload(at + 1);
}

GI_INLINE gi_vfloat interpolate(enum gi_bayer_source source, const float *above, const float *row,
                                const float *below)
{
    switch (source) {
    case GI_BAYER_OWN:
        return gi_vload(row);
    case GI_BAYER_ROW:
        return beside(row) * 0.5f;
    case GI_BAYER_COLUMN:
        return (gi_vload(above) + gi_vload(below)) * 0.5f;
    case GI_BAYER_SIDES:
        return (beside(row) + (gi_vload(above) + gi_vload(below))) * 0.25f;
    default:
        return (beside(above) + beside(below)) * 0.25f;
    }
}

/* Vectors start at column 1, and the scalar rule does the two ends. */
static void bilinear_row(const struct gi_call *call, int y, float *result)
{
    const struct gi_plane *in = &call->in[0];
    const float *above = gi_mosaic_row(in, y - 1), *row = gi_mosaic_row(in, y);
    const float *below = gi_mosaic_row(in, y + 1);
    enum gi_bayer_source even = gi_bayer_source_at(call->args, call->channel, 0, y);
    enum gi_bayer_source odd = gi_bayer_source_at(call->args, call->channel, 1, y);
    gi_vint is_odd = (gi_vlanes() & 1) == 0;
    int x = 1;
    for (; x + GI_LANES < in->width; x += GI_LANES)
        gi_vstore(result + x, gi_vselect(is_odd, interpolate(odd, above + x, row + x, below + x),
                                         interpolate(even, above + x, row + x, below + x)));
    for (; x < in->width; x++)
        result[x] = gi_debayer_bilinear(call->args, call->channel, in, x, y);
    result[0] = gi_debayer_bilinear(call->args, call->channel, in, 0, y);
}

GI_INLINE gi_vfloat every_other(const float *from)
{
    gi_vfloat value = { 0 };
#pragma GCC unroll 16
    for (int lane = 0; lane < GI_LANES; lane++)
        value[lane] = from[(ptrdiff_t)2 * lane];
    return value;
}

static void superpixel_row(const struct gi_call *call, int y, float *result)
{
    const struct gi_plane *in = &call->in[0];
    struct gi_bayer_sites sites = gi_bayer_sites_of(call->args, call->channel);
    const float *first = gi_mosaic_row(in, 2 * y + sites.first / 2) + sites.first % 2;
    const float *last = gi_mosaic_row(in, 2 * y + sites.last / 2) + sites.last % 2;
    int x = 0;
    for (; x + GI_LANES <= call->out.width; x += GI_LANES) {
        gi_vfloat value = every_other(first + (ptrdiff_t)2 * x);
        if (first != last)
            value = (value + every_other(last + (ptrdiff_t)2 * x)) * 0.5f;
        gi_vstore(result + x, value);
    }
    for (; x < call->out.width; x++)
        result[x] = gi_debayer_pixel(call->args, call->channel, in, x, y);
}

void GI_SIMD_NAME(gi_debayer)(const struct gi_call *call)
{
    const struct gi_debayer_args *args = call->args;
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        if (args->method == GI_DEBAYER_BILINEAR)
            bilinear_row(call, y, gi_plane_row(out, y));
        else
            superpixel_row(call, y, gi_plane_row(out, y));
    }
}

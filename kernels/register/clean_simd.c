#define GI_ON_VECTORS
#include "kernels/register/clean.h"

/* Vectors cover all but the first and last pixels. The last vector overlaps the one before. */
GI_INLINE void despike_row(const struct gi_call *call, bool spares_stars, int y, float *result)
{
    const struct gi_plane *in = &call->in[0];
    const int width = in->width, last_start = width - 1 - GI_LANES;
    const float *rows[3];
    for (int j = 0; j < 3; j++)
        rows[j] = gi_plane_row(in, gi_border_position(GI_BORDER_MIRROR, y + j - 1, in->height));
    for (int next = 0; next < width - 1 && last_start >= 1; next += GI_LANES) {
        int x = GI_MIN(GI_MAX(next, 1), last_start);
        gi_vfloat window[9];
#pragma GCC unroll 9
        for (int i = 0; i < 9; i++)
            window[i] = gi_vload(rows[i / 3] + x + i % 3 - 1);
        gi_vstore(result + x, gi_despiked(window, spares_stars));
    }
    for (int x = 0; x < width; x += last_start >= 1 ? width - 1 : 1)
        result[x] = gi_despike_pixel(call, x, y);
}

void GI_SIMD_NAME(gi_despike)(const struct gi_call *call)
{
    const struct gi_despike_args *args = call->args;
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        if (args->spares_stars)
            despike_row(call, true, y, gi_plane_row(out, y));
        else
            despike_row(call, false, y, gi_plane_row(out, y));
    }
}

/* Each value from `from` on, in as many lanes as a block is wide. */
GI_INLINE gi_vfloat load_blocks(const float *from)
{
    gi_vfloat values = gi_vload(from);
#if GI_LANES == 16
    return __builtin_shufflevector(values, values, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3);
#elif GI_LANES == 8
    return __builtin_shufflevector(values, values, 0, 0, 0, 0, 1, 1, 1, 1);
#else
    return __builtin_shufflevector(values, values, 0, 0, 0, 0);
#endif
}

/* Interpolates down to row y, and repeats the ends: once before, and twice after. */
static void background_line(const struct gi_plane *background, int y, float *line)
{
    const float *above = gi_background_row(background, y, -1);
    const float *own = gi_background_row(background, y, 0);
    const float *below = gi_background_row(background, y, 1);
    gi_vfloat phase = gi_vsplat((float)(y % GI_BACKGROUND_BLOCK));
    int width = background->width;
    for (int x = 0; x < width; x += GI_LANES)
        gi_vstore(line + x, gi_background_spline(gi_vload(above + x), gi_vload(own + x),
                                                 gi_vload(below + x), phase));
    line[-1] = line[0];
    line[width] = line[width + 1] = line[width - 1];
}

void GI_SIMD_NAME(gi_detail)(const struct gi_call *call)
{
    const struct gi_plane *out = &call->out;
    const gi_vfloat phases = __builtin_convertvector(gi_vlanes() % GI_BACKGROUND_BLOCK, gi_vfloat);
    const int width = out->width;
    float *line = (float *)call->temp.data + 1;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        const float *row = gi_plane_row(&call->in[0], y);
        float *result = gi_plane_row(out, y);
        background_line(&call->in[1], y, line);
        for (int x = 0; x < width; x += GI_LANES) {
            const float *own = line + x / GI_BACKGROUND_BLOCK;
            gi_vfloat level = gi_background_spline(load_blocks(own - 1), load_blocks(own),
                                                   load_blocks(own + 1), phases);
            gi_vstore(result + x, gi_finite_or_zero(gi_vload(row + x) - level));
        }
    }
}

#include "kernels/objects/components.h"
#include "kernels/objects/lane_bits.h"

/* May spill past `end`, but not past the row's `width`. Painting from left to right covers that. */
GI_INLINE void fill(float *pixels, int x, int end, int width, float value)
{
    for (; x < end && x + GI_LANES <= width; x += GI_LANES) {
        gi_prefetch_ahead(pixels + x);
        gi_vstore(pixels + x, gi_vsplat(value));
    }
    for (; x < end; x++)
        pixels[x] = value;
}

void GI_SIMD_NAME(gi_paint_runs)(const struct gi_call *call)
{
    enum gi_run_kind kind = ((const struct gi_component_args *)call->args)->kind;
    const struct gi_plane runs = call->in[0];
    const int width = call->out.width;
    GI_EACH_ROW (y, call) {
        float *pixels = gi_plane_row(&call->in[1], y);
        const struct gi_run *row = gi_row_runs(&runs, y);
        int x = 0;
        for (int i = 0, count = gi_row_header(&runs, y)->count; i < count; i++) {
            fill(pixels, x, row[i].start, width, gi_paint_between_runs(kind));
            x = row[i].end;
            fill(pixels, row[i].start, x, width, gi_paint_of_run(&runs, kind, y, i));
        }
        fill(pixels, x, width, width, gi_paint_between_runs(kind));
    }
}

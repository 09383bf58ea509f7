#include "kernels/stack/clip_simd.h"
#include "kernels/stack/sort_simd.h"

static void sort_rows(const struct gi_call *call, bool counts_rejected)
{
    const struct gi_stack_args *args = call->args;
    const struct gi_plane *out = &call->out;
    gi_vint *keys = call->temp.data;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        for (int x = 0; x < out->width; x += GI_LANES) {
            float *result = (float *)gi_plane_row(out, y) + x;
            gi_sort_pixels(call, x, y, call->depth, keys);
            if (args->method == GI_STACK_SIGMA_CLIP && !args->uses_mad)
                gi_clip_pixels(args, keys, call->depth, counts_rejected, result);
            else if (args->method == GI_STACK_MEDIAN)
                gi_store_medians(keys, call->depth, args->omits_nan, result);
            else
                for (int i = 0; i < GI_LANES; i++)
                    result[i] =
                        gi_column_result(args, gi_column_of(keys, i), call->depth, counts_rejected);
        }
    }
}

void GI_SIMD_NAME(gi_order)(const struct gi_call *call)
{
    sort_rows(call, false);
}

void GI_SIMD_NAME(gi_rejected)(const struct gi_call *call)
{
    sort_rows(call, true);
}

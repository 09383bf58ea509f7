/* Finds a vector of bins at once. The counting has to go one by one. */
#include "kernels/measure/bins.h"
#include "kernels/simd.h"

typedef int32_t half_ints __attribute__((vector_size(GI_LANES * 2)));

GI_INLINE gi_vlong bins_of(const struct gi_bins *bins, gi_vdouble value)
{
    const gi_vdouble zero = { 0 }, last = zero + (bins->count - 1);
    gi_vlong is_inside = (value >= bins->least) & (value <= bins->most);
    value = gi_vselect_f64(value < bins->low, zero + bins->low, value);
    gi_vdouble place = (value - bins->low) * bins->scale;
    half_ints bin =
        __builtin_convertvector(gi_vselect_f64(is_inside & (place < last), place, last), half_ints);
    place = __builtin_convertvector(bin, gi_vdouble);
    gi_vlong is_lower = value < place * bins->width + bins->low;
    gi_vlong is_higher =
        ~is_lower & (place < last) & (value >= (place + 1) * bins->width + bins->low);
    return (__builtin_convertvector(bin, gi_vlong) + is_lower - is_higher) | ~is_inside;
}

void GI_SIMD_NAME(gi_bins)(const struct gi_call *call)
{
    const struct gi_bins bins = *(const struct gi_bins *)call->args;
    const struct gi_plane *out = &call->out;
    uint64_t *counts = call->counts;
    for (int y = out->rows.first, width = out->width; y < out->rows.first + out->rows.count; y++) {
        const float *row = gi_plane_row(&call->in[0], y);
        for (int x = 0; x < width; x += GI_F64_LANES) {
            gi_vlong found = bins_of(&bins, gi_vload_widened(row + x));
            for (int i = 0; i < GI_MIN(GI_F64_LANES, width - x); i++)
                if (found[i] >= 0)
                    counts[found[i]]++;
        }
    }
}

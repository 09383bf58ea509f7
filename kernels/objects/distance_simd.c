/* Most pixels are near a zero, so a vector of them looks left and right until no column can be
 * nearer. A row that would have to look too far goes to the envelope, which keeps the time linear.
 */
#include "kernels/objects/distance.h"
#include "kernels/objects/lane_bits.h"

enum { FURTHEST = 8 * GI_LANES, STEPS_AT_ONCE = 4 };
_Static_assert((int)FURTHEST <= (int)GI_DISTANCE_PAD, "the search stays within the padding");

void GI_SIMD_NAME(gi_mark_zeros)(const struct gi_call *call)
{
    GI_EACH_ROW (strip, call) {
        int32_t *words = gi_strip_row(call, 0, strip);
        int top = strip * GI_STRIP_ROWS, width = call->out.width;
        memset(words, 0, GI_ROUND_UP((size_t)width, GI_LANES) * sizeof *words);
        for (int i = 0; i < GI_MIN(GI_STRIP_ROWS, call->out.height - top); i++) {
            const float *pixels = gi_plane_row(&call->in[3], top + i);
            for (int x = 0; x < width; x += GI_LANES) {
                gi_prefetch_ahead(pixels + x);
                gi_vint bit = (gi_vload(pixels + x) == 0) & 1 << i;
                gi_vstore((float *)words + x, (gi_vfloat)(gi_vload_int(words + x) | bit));
            }
        }
    }
}

GI_INLINE gi_vint highest_bits(gi_vint words)
{
    return ((gi_vint) __builtin_convertvector(words, gi_vfloat) >> 23) - 127;
}

/* Past the row's end, the squares are infinite. */
static void find_vertical(const struct gi_call *call, int y, int32_t *vertical, float *squares)
{
    const int strip = y / GI_STRIP_ROWS, bit = y % GI_STRIP_ROWS, width = call->out.width;
    const int32_t *zeros = gi_strip_row(call, 0, strip);
    const int32_t *above = gi_strip_row(call, 1, strip), *below = gi_strip_row(call, 2, strip);
    for (int x = 0; x < width; x += GI_LANES) {
        gi_vint word = gi_vload_int(zeros + x), is_inside = gi_vlanes() < width - x;
        gi_vint upper = word & ((2 << bit) - 1), lower = word >> bit;
        gi_vint up = gi_vselect_int(upper == 0, y - (gi_vload_int(above + x) & is_inside),
                                    bit - highest_bits(upper));
        gi_vint down = gi_vselect_int(lower == 0, (gi_vload_int(below + x) & is_inside) - y,
                                      highest_bits(lower & -lower));
        gi_vint least = gi_vmin_int(gi_vmin_int(up, down), (gi_vint){ 0 } + GI_NO_ZERO);
        gi_vfloat length = __builtin_convertvector(least, gi_vfloat);
        memcpy(vertical + x, &least, sizeof least);
        gi_vstore(squares + x, gi_vselect(is_inside, length * length, gi_vsplat(INFINITY)));
    }
}

/* Squares up to FURTHEST^2 are exact in float32, and larger ones are never used. */
static bool search_nearby(const float *squares, int width, float *out)
{
    for (int x = 0; x < width; x += GI_LANES) {
        gi_vfloat best = gi_vselect(gi_vlanes() < width - x, gi_vload(squares + x), gi_vsplat(0));
        for (int step = 1; gi_lane_bits(best > (float)(step * step)); step += STEPS_AT_ONCE) {
            if (step > FURTHEST)
                return false;
#pragma GCC unroll 4
            for (int i = 0; i < STEPS_AT_ONCE; i++) {
                int reach = step + i;
                gi_vfloat nearer = gi_vlesser_or_second(gi_vload(squares + x - reach),
                                                        gi_vload(squares + x + reach));
                best = gi_vlesser_or_second(best, nearer + (float)(reach * reach));
            }
        }
        gi_prefetch_ahead(out + x);
        gi_vstore(out + x, gi_vsqrt(best));
    }
    return true;
}

void GI_SIMD_NAME(gi_distance_rows)(const struct gi_call *call)
{
    const int width = call->out.width;
    int32_t *vertical = gi_plane_row(&call->temp, 0);
    float *squares = (float *)gi_plane_row(&call->temp, 1) + GI_DISTANCE_PAD;
    for (int i = 0; i < GI_DISTANCE_PAD; i++)
        squares[-1 - i] = squares[GI_ROUND_UP(width, GI_LANES) + i] = INFINITY;
    GI_EACH_ROW (y, call) {
        float *out = gi_plane_row(&call->out, y);
        find_vertical(call, y, vertical, squares);
        if (!search_nearby(squares, width, out))
            gi_distances_by_envelope(vertical, width, (int32_t *)squares, out);
    }
}

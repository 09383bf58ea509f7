#include <float.h>

#include "kernels/samples/pack.h"
#include "kernels/simd.h"

/* Each returns how many pixels of the row it has packed. A true comparison is -1, so subtracting
 * comparisons counts them. */

static int skip_if_finite(const float *row, int width)
{
    gi_vint others = { 0 };
    int x = 0, found = 0;
#pragma GCC unroll 4
    for (; x + GI_LANES <= width; x += GI_LANES)
        others |= (gi_vint)(gi_vload(row + x) * 0) & INT32_MAX; /* NaN, or a signed zero */
    for (int i = 0; i < GI_LANES; i++)
        found |= others[i];
    return found ? 0 : x;
}

static int pack_float32(const struct gi_call *call, const float *row, float *samples)
{
    const struct gi_pack_args *args = call->args;
    gi_vfloat marker = gi_vsplat(args->has_nodata ? (float)args->nodata : gi_nan());
    gi_vint nans = { 0 }, infinities = { 0 }, markers = { 0 };
    int width = call->out.width, channels = args->channels, x = 0;
    for (; x + GI_LANES <= width; x += GI_LANES) {
        gi_vfloat value = gi_vload(row + x);
        gi_vint hole = gi_visnan(value);
        nans -= hole;
        infinities -= ((gi_vint)value & 0x7fffffff) == 0x7f800000;
        markers -= value == marker;
        value = gi_vselect(hole, marker, value);
        if (channels == 1)
            gi_vstore(samples + x, value);
        else
            for (int i = 0; i < GI_LANES; i++)
                samples[(size_t)(x + i) * (size_t)channels + (size_t)call->channel] = value[i];
    }
    for (int i = 0; i < GI_LANES; i++) {
        call->counts[GI_PACKED_NAN] += (uint64_t)nans[i];
        call->counts[GI_PACKED_INF] += (uint64_t)infinities[i];
        call->counts[GI_PACKED_AS_NODATA] += (uint64_t)markers[i];
    }
    return x;
}

GI_INLINE void store_halves(uint16_t *to, gi_vfloat value)
{
#if defined(__AVX512F__)
    _mm256_storeu_si256((__m256i *)to, _mm512_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT));
#elif defined(__AVX2__)
    _mm_storeu_si128((__m128i *)to, _mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT));
#else
    for (int i = 0; i < GI_LANES; i++)
        to[i] = gi_half_from_float(value[i]);
#endif
}

/* The usual row of float16 or float64 samples holds only numbers that fit, so there is nothing to
 * count. It stops before the first vector that holds anything else. */
static int pack_plain_floats(const struct gi_call *call, const float *row, void *samples)
{
    const struct gi_pack_args *args = call->args;
    const float largest_half = 65504, largest = args->type == GI_FLOAT16 ? largest_half : FLT_MAX;
    int width = call->out.width, x = 0;
    if (args->has_nodata || args->channels > 1)
        return 0;
    for (; x + GI_LANES <= width; x += GI_LANES) {
        gi_vfloat value = gi_vload(row + x);
        if (gi_vany(~((value >= -largest) & (value <= largest))))
            break;
        if (args->type == GI_FLOAT16) {
            store_halves((uint16_t *)samples + x, value);
        } else {
            gi_vstore_f64((double *)samples + x, gi_vwiden_half(value, 0));
            gi_vstore_f64((double *)samples + x + GI_F64_LANES, gi_vwiden_half(value, 1));
        }
    }
    return x;
}

GI_INLINE int pack_integers(const struct gi_call *call, const float *row, void *samples,
                            size_t bytes)
{
    const struct gi_pack_args args = *(const struct gi_pack_args *)call->args;
    const gi_vdouble zero = { 0 }, min = zero + args.min, max = zero + args.max;
    const gi_vdouble for_holes = zero + (args.has_nodata ? args.nodata : 0);
    const gi_vdouble marker = zero + (args.has_nodata ? args.nodata : NAN);
    gi_vlong counts[GI_PACK_COUNTS] = { 0 };
    size_t channel = (size_t)call->channel;
    int width = call->out.width, x = 0;
    for (; x + GI_F64_LANES <= width; x += GI_F64_LANES) {
        gi_vdouble value = gi_vload_widened(row + x);
        if (args.stretch)
            value = (value - args.low) / (args.high - args.low) * (args.max - args.min) + args.min;
        gi_vdouble rounded = (value + GI_ROUNDING_BIAS) - GI_ROUNDING_BIAS;
        gi_vlong hole = value != value, under = rounded<min, over = rounded> max;
        gi_vdouble clamped = gi_vselect_f64(under, min, gi_vselect_f64(over, max, rounded));
        if (args.avoids_nodata) {
            gi_vlong moves = (clamped == marker) & ((value != clamped) | -(int64_t)args.stretch);
            gi_vlong up = (clamped == min) | ((value > clamped) & (clamped != max));
            clamped = gi_vselect_f64(moves, gi_vselect_f64(up, clamped + 1, clamped - 1), clamped);
        }
        counts[GI_PACKED_NAN] -= hole;
        counts[GI_PACKED_CLIPPED] -= under | over;
        counts[GI_PACKED_AS_NODATA] -= clamped == marker;
        counts[GI_PACKED_FRACTION] -= (rounded != value) & ~hole;
        counts[GI_PACKED_OUTSIDE_UNIT] -= (value < -1) | (value > 1);
        /* The bias leaves the integer in the low bits. */
        gi_vlong bits = (gi_vlong)(gi_vselect_f64(hole, for_holes, clamped) + GI_ROUNDING_BIAS);
#pragma GCC unroll 8
        for (int i = 0; i < GI_F64_LANES; i++)
            gi_store_integer(samples, (size_t)(x + i) * (size_t)args.channels + channel, bytes,
                             bits[i]);
    }
    for (int count = 0; count < GI_PACK_COUNTS; count++)
        for (int i = 0; i < GI_F64_LANES; i++)
            call->counts[count] += (uint64_t)counts[count][i];
    return x;
}

/* The usual row of 16-bit samples has nothing to clip and no hole, and rounds in float32. It packs
 * no pixel of any other row. */
static int pack_plain_uint16(const struct gi_call *call, const float *row, uint16_t *samples)
{
    typedef uint16_t words __attribute__((vector_size(GI_LANES * 2)));
    const struct gi_pack_args *args = call->args;
    const gi_vfloat min = gi_vsplat((float)args->min), max = gi_vsplat((float)args->max);
    const float bias = 0x1.8p23f;
    gi_vint inside = ~(gi_vint){ 0 }, fractions = { 0 }, outside_unit = { 0 };
    int width = call->out.width, x = 0;
    if (args->stretch || args->has_nodata || args->channels > 1)
        return 0;
    for (; x + GI_LANES <= width; x += GI_LANES) {
        gi_vfloat value = gi_vload(row + x), biased = value + bias;
        inside &= (value >= min) & (value <= max);
        fractions -= biased - bias != value;
        outside_unit -= (value < -1) | (value > 1);
        words packed = __builtin_convertvector((gi_vint)biased, words);
        memcpy(samples + x, &packed, sizeof packed);
    }
    for (int i = 0; i < GI_LANES; i++)
        if (!inside[i])
            return 0;
    for (int i = 0; i < GI_LANES; i++) {
        call->counts[GI_PACKED_FRACTION] += (uint64_t)fractions[i];
        call->counts[GI_PACKED_OUTSIDE_UNIT] += (uint64_t)outside_unit[i];
    }
    return x;
}

static int pack_vectors(const struct gi_call *call, const float *row, void *samples)
{
    const struct gi_pack_args *args = call->args;
    if (args->f64)
        return 0;
    int skipped = row == samples && !args->has_nodata ? skip_if_finite(row, call->out.width) : 0;
    if (args->type == GI_FLOAT32)
        return skipped ? skipped : pack_float32(call, row, samples);
    if (gi_sample_traits[args->type].is_float)
        return pack_plain_floats(call, row, samples);
    if (args->stretch && !(args->high > args->low))
        return 0;
    switch (gi_sample_bytes(args->type)) {
    case 1:
        return pack_integers(call, row, samples, 1);
    case 2:
        skipped = pack_plain_uint16(call, row, samples);
        return skipped ? skipped : pack_integers(call, row, samples, 2);
    default:
        return pack_integers(call, row, samples, 4);
    }
}

void GI_SIMD_NAME(gi_pack)(const struct gi_call *call)
{
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        int done = pack_vectors(call, gi_plane_row(&call->in[0], y), gi_plane_row(out, y));
        gi_pack_row_from(call, y, done);
    }
}

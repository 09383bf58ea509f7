/* exp, log, pow, the circular functions, remainders and bit fields, of float32 arguments.
 *
 * Libraries differ in the last bit, so these use only operations that IEEE 754 defines exactly, and
 * one source serves the reference, the vectors and the GPU. Saved results depend on every constant
 * and on the order of operations: change neither.
 *
 * All but `log` work in float64, to about ten digits, and are rounded once. So a result that
 * float32 can hold is exact. The polynomials are Taylor's. */
#ifndef GI_KERNELS_POINTWISE_ELEMENTARY_H
#define GI_KERNELS_POINTWISE_ELEMENTARY_H

#include <math.h>

#include "kernels/pointwise/lanes.h"
#include "kernels/pointwise/opcode.h"

#define GI_F64_SIGN 0x8000000000000000u
#define GI_F64_ONE 0x3ff0000000000000u
/* A sum with this is a whole number, whose low bits are those of the other term, rounded. */
#define GI_F64_ROUNDER 0x1.8p52

GI_LANEWISE gi_f64 gi_f64_abs(gi_f64 x)
{
    return gi_f64_of_bits(gi_bits_of_f64(x) & ~GI_F64_SIGN);
}

/* Negates x if the top bit of `sign` is set. */
GI_LANEWISE gi_f64 gi_f64_flip(gi_f64 x, gi_f64_bits sign)
{
    return gi_f64_of_bits(gi_bits_of_f64(x) ^ (sign & GI_F64_SIGN));
}

/* By way of floats, as the base vector level cannot compare 64-bit integers. */
GI_LANEWISE gi_f64_mask gi_f64_top_bit(gi_f64_bits bits)
{
    return gi_f64_flip(gi_f64_of(1), bits) < 0;
}

/* The nearest whole number, for |x| < 2^51. */
GI_LANEWISE gi_f64 gi_f64_round(gi_f64 x)
{
    return (x + GI_F64_ROUNDER) - GI_F64_ROUNDER;
}

/* The nearest whole number, for any x >= 0. */
GI_LANEWISE gi_f64 gi_f64_round_large(gi_f64 x)
{
    return gi_f64_pick(x < 0x1p52, (x + 0x1p52) - 0x1p52, x);
}

/* This one stays in float32, for twice the speed: whole scans go through it. It is within 1 ULP.
 *
 * With x = 2^e (1 + f) and s = f / (2 + f), log(1 + f) = 2 atanh(s). That is written as f less a
 * small correction, since f is exact. */
GI_LANEWISE gi_f32 gi_log(gi_f32 x)
{
    const uint32_t one = 0x3f800000, root_half = 0x3f3504f3, fraction = 0x007fffff;
    const float ln2_high = 0x1.62e4p-1f; /* short, so that its product with e is exact */
    const float ln2_low = (float)(M_LN2 - 0x1.62e4p-1);

    gi_f32 normal = gi_f32_pick(x < 0x1p-126f, x * 0x1p23f, x);
    gi_f32 bias = gi_f32_pick(x < 0x1p-126f, gi_f32_of(0x1p23f + 150), gi_f32_of(0x1p23f + 127));
    gi_f32_bits bits = gi_bits_of_f32(normal) + (one - root_half);
    gi_f32 e = gi_f32_of_bits(bits >> 23 | gi_float_bits(0x1p23f)) - bias;
    gi_f32 f = gi_f32_of_bits((bits & fraction) + root_half) - 1;

    gi_f32 s = f / (2 + f), z = s * s, half_square = 0.5f * f * f;
    gi_f32 tail = z * (2.0f / 3 + z * (2.0f / 5 + z * (2.0f / 7 + z * (2.0f / 9))));
    gi_f32 correction = half_square - (s * (half_square + tail) + e * ln2_low);
    gi_f32 result = e * ln2_high + (f - correction);

    gi_f32 at_most_zero = gi_f32_pick(x == 0, gi_f32_of(-INFINITY), gi_f32_of(gi_nan()));
    return gi_f32_pick(x > 0, gi_f32_pick(x < INFINITY, result, x), at_most_zero);
}

/* 1 + z/3 + z^2/5 + ... + z^5/11 + z^6 rest: atanh(s) / s for z = s^2, atan(s) / s for z = -s^2. */
GI_LANEWISE gi_f64 gi_arc_series(gi_f64 z, gi_f64 rest)
{
    gi_f64 z2 = z * z;
    return (1 + z * (1.0 / 3)) +
           z2 * ((1.0 / 5 + z * (1.0 / 7)) + z2 * ((1.0 / 9 + z * (1.0 / 11)) + z2 * rest));
}

/* With x = 2^e m, and m within a factor of sqrt(2) of 1. No float32 is denormal as a float64. */
GI_LANEWISE gi_f64 gi_log2(gi_f64 x)
{
    const uint64_t root_half = 0x3fe6a09e667f3bcd, fraction = 0x000fffffffffffff;
    gi_f64_bits bits = gi_bits_of_f64(x) + (GI_F64_ONE - root_half);
    gi_f64 e = gi_f64_of_bits(bits >> 52 | gi_bits_of_f64(gi_f64_of(0x1p52))) - (0x1p52 + 1023);
    gi_f64 m = gi_f64_of_bits((bits & fraction) + root_half);
    gi_f64 s = (m - 1) / (m + 1);
    gi_f64 result = e + s * (2 * M_LOG2E) * gi_arc_series(s * s, gi_f64_of(1.0 / 13));

    gi_f64 at_most_zero = gi_f64_pick(x == 0, gi_f64_of(-INFINITY), gi_f64_of(gi_nan()));
    return gi_f64_pick(x > 0, gi_f64_pick(x < INFINITY, result, x), at_most_zero);
}

/* 2^n, with n rounded to a whole number within -1022..1023. */
GI_LANEWISE gi_f64 gi_power_of_two(gi_f64 n)
{
    return gi_f64_of_bits((gi_bits_of_f64(n + GI_F64_ROUNDER) << 52) + GI_F64_ONE);
}

GI_LANEWISE gi_f64 gi_exp2(gi_f64 x)
{
    const gi_f64 limit = gi_f64_of(200); /* well past float32's range */
    x = gi_f64_pick(x > limit, limit, gi_f64_pick(x < -limit, -limit, x));
    gi_f64 r = (x - gi_f64_round(x)) * M_LN2, r2 = r * r;
    gi_f64 even = 1 + r2 * (1.0 / 2 + r2 * (1.0 / 24 + r2 * (1.0 / 720 + r2 * (1.0 / 40320))));
    gi_f64 odd = 1 + r2 * (1.0 / 6 + r2 * (1.0 / 120 + r2 * (1.0 / 5040 + r2 * (1.0 / 362880))));
    return (even + r * odd) * gi_power_of_two(x);
}

/* The special cases are those of C99. A square is the product, so that either may stand for it. */
GI_LANEWISE gi_f64 gi_pow(gi_f64 x, gi_f64 y)
{
    gi_f64 size = gi_f64_abs(y), whole = gi_f64_round_large(size);
    gi_f64 even = 2 * gi_f64_round_large(0.5 * size);
    gi_f64 result = gi_exp2(y * gi_log2(gi_f64_abs(x)));
    result = gi_f64_pick((whole == size) & (even != size), gi_f64_flip(result, gi_bits_of_f64(x)),
                         result);
    result = gi_f64_pick((x < 0) & (x > -INFINITY) & (whole != size), gi_f64_of(gi_nan()), result);
    result =
        gi_f64_pick((x == 1) | (y == 0) | ((x == -1) & (size == INFINITY)), gi_f64_of(1), result);
    return gi_f64_pick(y == 2, x * x, result);
}

/* An angle as a whole number of quarter turns, and a rest in radians within about pi/4 of 0. */
struct gi_angle {
    gi_f64 quarters, rest;
};

/* Adds to an angle whose rest is still in turns. Whole turns drop out exactly. */
GI_LANEWISE struct gi_angle gi_add_turns(struct gi_angle angle, gi_f64 turns)
{
    gi_f64 sum = angle.rest + (turns - gi_f64_round_large(turns));
    gi_f64 quarters = gi_f64_round(4 * sum);
    angle.quarters += quarters;
    angle.rest = sum - 0.25 * quarters;
    return angle;
}

/* The factors are 1 / 2pi in pieces of 28 bits, so each product with a float32 is exact. Together
 * they place even the largest to 2^-68 of a turn. */
GI_LANEWISE struct gi_angle gi_reduce_large(gi_f64 x)
{
    struct gi_angle angle = { gi_f64_of(0), gi_f64_of(0) };
    angle = gi_add_turns(angle, x * 0x28be60dp-28);
    angle = gi_add_turns(angle, x * 0xb939105p-56);
    angle = gi_add_turns(angle, x * 0x4a7f09dp-84);
    angle = gi_add_turns(angle, x * 0x5f47d4dp-112);
    angle = gi_add_turns(angle, x * 0x377036dp-140);
    angle = gi_add_turns(angle, x * 0x8a5664fp-168);
    angle = gi_add_turns(angle, x * 0x10e4107p-196);
    angle.rest *= 2 * M_PI;
    return angle;
}

/* For x >= 0. */
GI_LANEWISE struct gi_angle gi_reduce(gi_f64 x)
{
    /* pi/2 in two parts. The first has 33 bits, so its product is exact below 2^20. */
    const double high = 0x1.921fb544p+0, low = 0x1.0b4611a626331p-34;
    gi_f64 quarters = gi_f64_round(x * M_2_PI);
    struct gi_angle angle = { quarters, (x - quarters * high) - quarters * low };
    gi_f64_mask is_large = x > 0x1p20;
    if (gi_f64_any(is_large)) {
        struct gi_angle large = gi_reduce_large(x);
        angle.quarters = gi_f64_pick(is_large, large.quarters, angle.quarters);
        angle.rest = gi_f64_pick(is_large, large.rest, angle.rest);
    }
    return angle;
}

/* The sine of |x| and so many more quarter turns. */
GI_LANEWISE gi_f64 gi_shifted_sine(gi_f64 x, double quarters)
{
    struct gi_angle angle = gi_reduce(gi_f64_abs(x));
    gi_f64_bits quadrant = gi_bits_of_f64(angle.quarters + (quarters + GI_F64_ROUNDER));
    gi_f64 z = -(angle.rest * angle.rest);
    gi_f64 sine = 1.0 / 5040 + z * (1.0 / 362880 + z * (1.0 / 39916800));
    sine = angle.rest * (1 + z * (1.0 / 6 + z * (1.0 / 120 + z * sine)));
    gi_f64 cosine = 1.0 / 720 + z * (1.0 / 40320 + z * (1.0 / 3628800));
    cosine = 1 + z * (1.0 / 2 + z * (1.0 / 24 + z * cosine));
    return gi_f64_flip(gi_f64_pick(gi_f64_top_bit(quadrant << 63), cosine, sine), quadrant << 62);
}

/* The special cases are those of C99. The angle is found within the first eighth of a turn, from
 * whichever end of that is nearer, and then mirrored. */
GI_LANEWISE gi_f64 gi_atan2(gi_f64 y, gi_f64 x)
{
    /* Beside any float32 these act as zero and infinity do, but they divide without a NaN. */
    const gi_f64 tiny = gi_f64_of(0x1p-400), huge = gi_f64_of(0x1p400);
    gi_f64 up = gi_f64_abs(y), across = gi_f64_abs(x);
    up = gi_f64_pick(up > huge, huge, up);
    across = gi_f64_pick(across > huge, huge, gi_f64_pick(across == 0, tiny, across));

    gi_f64_mask is_steep = up > across;
    gi_f64 low = gi_f64_pick(is_steep, across, up), high = gi_f64_pick(is_steep, up, across);
    gi_f64_mask is_diagonal = low > (M_SQRT2 - 1) * high;
    gi_f64 s =
        gi_f64_pick(is_diagonal, low - high, low) / gi_f64_pick(is_diagonal, low + high, high);
    gi_f64 z = -(s * s);
    gi_f64 rest = 1.0 / 13 + z * (1.0 / 15 + z * (1.0 / 17 + z * (1.0 / 19 + z * (1.0 / 21))));
    gi_f64 angle = s * gi_arc_series(z, rest);

    angle = gi_f64_pick(is_diagonal, M_PI_4 + angle, angle);
    angle = gi_f64_pick(is_steep, M_PI_2 - angle, angle);
    angle = gi_f64_pick(gi_f64_top_bit(gi_bits_of_f64(x)), M_PI - angle, angle);
    return gi_f64_flip(angle, gi_bits_of_f64(y));
}

GI_LANEWISE gi_f64 gi_tan(gi_f64 x)
{
    return gi_f64_flip(gi_shifted_sine(x, 0) / gi_shifted_sine(x, 1), gi_bits_of_f64(x));
}

/* The other leg of a right triangle whose hypotenuse is 1. */
GI_LANEWISE gi_f64 gi_other_leg(gi_f64 x)
{
    return gi_f64_sqrt((1 - x) * (1 + x));
}

/* Near zero, adding 1 would lose the argument's digits, and asinh(x) is x to ten digits. */
GI_LANEWISE gi_f64 gi_asinh(gi_f64 x)
{
    gi_f64 size = gi_f64_abs(x);
    gi_f64 result = gi_log2(size + gi_f64_sqrt(size * size + 1)) * M_LN2;
    return gi_f64_pick(size < 0x1p-16, x, gi_f64_flip(result, gi_bits_of_f64(x)));
}

/* As in C99, an infinite side outweighs a NaN. */
GI_LANEWISE gi_f64 gi_hypot(gi_f64 x, gi_f64 y)
{
    gi_f64 xx = x * x, yy = y * y;
    return gi_f64_pick((xx == INFINITY) | (yy == INFINITY), gi_f64_of(INFINITY),
                       gi_f64_sqrt(xx + yy));
}

GI_LANEWISE gi_f64 gi_f64_floor(gi_f64 x)
{
    gi_f64 whole = gi_f64_flip(gi_f64_round_large(gi_f64_abs(x)), gi_bits_of_f64(x));
    return gi_f64_pick(whole > x, whole - 1, whole);
}

/* With the sign of b, as in Python. A large quotient is taken off 26 bits at a time, by multiples
 * of b that are powers of two, so that every product and difference is exact. */
GI_LANEWISE gi_f64 gi_remainder(gi_f64 a, gi_f64 b)
{
    const uint64_t exponent = 0x7ff0000000000000;
    gi_f64 rest = gi_f64_abs(a), divisor = gi_f64_abs(b), quotient = rest / divisor;
    while (gi_f64_any((quotient > 0x1p27) & (quotient < INFINITY))) {
        gi_f64 step = divisor * gi_f64_of_bits(gi_bits_of_f64(quotient * 0x1p-26) & exponent);
        rest = gi_f64_pick(quotient > 0x1p27, rest - gi_f64_floor(rest / step) * step, rest);
        quotient = rest / divisor;
    }
    rest = gi_f64_pick(quotient < 1, rest, rest - gi_f64_floor(quotient) * divisor);
    gi_f64_mask signs_differ = gi_f64_top_bit(gi_bits_of_f64(a) ^ gi_bits_of_f64(b));
    rest = gi_f64_pick(signs_differ & (rest != 0), divisor - rest, rest);
    return gi_f64_flip(rest, gi_bits_of_f64(b));
}

/* Bits low..low + count - 1 of a whole number in two's complement. NaN for any other arguments. */
GI_LANEWISE gi_f64 gi_bit_field(gi_f64 x, gi_f64 low, gi_f64 count)
{
    gi_f64 shifted = gi_f64_floor(x * gi_power_of_two(-low));
    gi_f64 above = gi_f64_floor(shifted * gi_power_of_two(-count)) * gi_power_of_two(count);
    gi_f64 whole_low = gi_f64_round(low), whole_count = gi_f64_round(count);
    gi_f64_mask are_whole = (gi_f64_floor(x) == x) & (whole_low == low) & (whole_count == count);
    gi_f64_mask fits = (low >= 0) & (count >= 1) & (low + count <= (double)GI_FIELD_BITS);
    return gi_f64_pick(are_whole & fits, shifted - above, gi_f64_of(gi_nan()));
}

/* For the elementary opcodes other than GI_OP_LOG. */
GI_LANEWISE gi_f64 gi_f64_apply(enum gi_opcode opcode, gi_f64 a, gi_f64 b, gi_f64 c)
{
    /* clang-format off */
    switch (opcode) {
    case GI_OP_EXP:   return gi_exp2(a * M_LOG2E);
    case GI_OP_LOG2:  return gi_log2(a);
    case GI_OP_LOG10: return gi_log2(a) * (M_LN2 / M_LN10);
    case GI_OP_POW:   return gi_pow(a, b);
    case GI_OP_SIN:   return gi_f64_flip(gi_shifted_sine(a, 0), gi_bits_of_f64(a));
    case GI_OP_COS:   return gi_shifted_sine(a, 1);
    case GI_OP_ATAN2: return gi_atan2(a, b);
    case GI_OP_TAN:   return gi_tan(a);
    case GI_OP_ASIN:  return gi_atan2(a, gi_other_leg(a));
    case GI_OP_ACOS:  return gi_atan2(gi_other_leg(a), a);
    case GI_OP_ATAN:  return gi_atan2(a, gi_f64_of(1));
    case GI_OP_ASINH: return gi_asinh(a);
    case GI_OP_HYPOT: return gi_hypot(a, b);
    case GI_OP_BIT:   return gi_bit_field(a, b, gi_f64_of(1));
    case GI_OP_BITS:  return gi_bit_field(a, b, c);
    default:          return gi_remainder(a, b);
    }
    /* clang-format on */
}

#endif

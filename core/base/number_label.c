/* A table has millions of numbers, and printf takes a microsecond for each. So the usual ones are
 * written by exact integer arithmetic, with the same text as the general way gives. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/text.h"

typedef unsigned __int128 uint128;

enum { LEAST_DIGITS = 15, MOST_DIGITS = 17 };

static const double powers_of_ten[] = { 1e-4, 1e-3, 1e-2, 1e-1, 1e0,  1e1,  1e2,  1e3,
                                        1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                        1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18 };
static const double *const ten_to = powers_of_ten + 4;

/* The text of digits / 10^decimals, without trailing zeros. */
static struct gi_number_label fixed_point(bool is_negative, uint64_t digits, int decimals)
{
    struct gi_number_label label;
    char text[2 * sizeof label.chars] = { 0 }, *first = text + sizeof label.chars;
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    for (int i = 0; i < decimals; i++, digits /= 10)
        *--first = (char)('0' + digits % 10);
    if (decimals > 0)
        *--first = '.';
    do {
        *--first = (char)('0' + digits % 10);
        digits /= 10;
    } while (digits);
    if (is_negative)
        *--first = '-';
    memcpy(label.chars, first, sizeof label.chars);
    return label;
}

/* For a magnitude from 1e-4 up to 1e15, which %g writes without an exponent. */
static struct gi_number_label label_fraction(double value)
{
    int exponent, top_digit = -4;
    uint64_t mantissa = (uint64_t)(frexp(fabs(value), &exponent) * 0x1p53);
    while (fabs(value) >= ten_to[top_digit + 1])
        top_digit++;
    /* The magnitude is mantissa / one. In the unit of `scaled`, the next double is `step` away. */
    const int shift = 53 - exponent;
    const uint128 one = (uint128)1 << shift;
    int decimals = LEAST_DIGITS - 1 - top_digit;
    uint128 step = (uint64_t)ten_to[decimals];
    for (int precision = LEAST_DIGITS;; precision++, decimals++, step *= 10) {
        uint128 scaled = mantissa * step, rest = scaled & (one - 1);
        uint64_t digits = (uint64_t)(scaled >> shift);
        bool rounds_up = 2 * rest + digits % 2 > one;
        uint128 error = rounds_up ? one - rest : rest;
        if (precision == MOST_DIGITS || 2 * error + mantissa % 2 <= step)
            return fixed_point(value < 0, digits + rounds_up, decimals);
    }
}

struct gi_number_label gi_integer_label(int64_t value)
{
    return fixed_point(value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value, 0);
}

struct gi_number_label gi_number_label(double value)
{
    if (fabs(value) < ten_to[LEAST_DIGITS] && value == (double)(int64_t)value)
        return fixed_point(signbit(value), (uint64_t)(int64_t)fabs(value), 0);
    if (fabs(value) < ten_to[LEAST_DIGITS] && fabs(value) >= ten_to[-4])
        return label_fraction(value);
    struct gi_number_label label;
    for (int precision = LEAST_DIGITS; precision <= MOST_DIGITS; precision++) {
        snprintf(label.chars, sizeof label.chars, "%.*g", precision, value);
        if (strtod(label.chars, NULL) == value)
            break;
    }
    return label;
}

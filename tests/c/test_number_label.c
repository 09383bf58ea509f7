/* The fast ways to write numbers, against the C library. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/text.h"
#include "tests/c/support/trial.h"

static void check(double value)
{
    char expected[32];
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(expected, sizeof expected, "%.*g", precision, value);
        if (strtod(expected, NULL) == value)
            break;
    }
    assert_string_equal(gi_number_label(value).chars, expected);
}

static void check_around(double value)
{
    check(value);
    check(-nextafter(value, 0));
    check(nextafter(value, INFINITY));
}

static void numbers(void **state)
{
    (void)state;
    check_around(0);
    check_around(INFINITY);
    for (int power = -20; power <= 60; power++) {
        check_around(ldexp(1, power));
        check_around(pow(10, power));
    }
    struct random random = { 1 };
    for (int i = 0; i < trial_count(10000); i++) {
        /* Few bits make ties in the rounding, and few digits make short texts. */
        double whole = (double)(random_bits(&random) >> random_int(&random, 11, 63));
        check_around(ldexp(whole, -random_int(&random, 0, 66)));
        check_around(whole / pow(10, random_int(&random, 0, 19)));
    }
}

static void integers(void **state)
{
    (void)state;
    assert_string_equal(gi_integer_label(0).chars, "0");
    assert_string_equal(gi_integer_label(-100).chars, "-100");
    assert_string_equal(gi_integer_label(INT64_MAX).chars, "9223372036854775807");
    assert_string_equal(gi_integer_label(INT64_MIN).chars, "-9223372036854775808");
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(numbers), cmocka_unit_test(integers) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

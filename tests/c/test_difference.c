/* The vector summary of differences, at every level, against the tally of single pairs. */
#include <math.h>

#include "core/backend/backend.h"
#include "core/compare/tally.h"
#include "kernels/measure/difference.h"
#include "tests/c/support/trial.h"

enum { MOST = 40 * GI_DIFFERENCE_PARTIALS };

struct run {
    float result[MOST], reference[MOST];
    int count;
    struct gi_tolerance tolerance;
};

static struct run random_run(struct random *random)
{
    static const struct gi_tolerance tolerances[] = {
        { .atol = 0 }, { .atol = 1e-4 }, { .rtol = 1.2e-7 }, { .ulp = 2.5 }, { .ulp = 1e12 },
    };
    struct run run = { .count = random_int(random, 1, 40) * GI_DIFFERENCE_PARTIALS,
                       .tolerance = tolerances[random_int(random, 0, GI_COUNT(tolerances) - 1)] };
    random_samples(random, run.reference, MOST, false, 20);
    for (int i = 0; i < MOST; i++) {
        float value = run.reference[i], moved = random_int(random, 0, 99) ? value : -value;
        for (int steps = random_int(random, 0, 3); steps > 0; steps--)
            moved = nextafterf(moved, i % 2 ? 1 : -1);
        run.result[i] = isfinite(value) ? moved : value;
    }
    return run;
}

static void check_level(gi_difference_fn *summarize, struct run run, double *squares)
{
    struct gi_tally tally = gi_tally_empty;
    for (int i = 0; i < run.count; i++)
        gi_tally_pair(&tally, &run.tolerance, (struct gi_place){ 0 }, run.result[i],
                      run.reference[i]);
    struct gi_difference_limits limits = { run.tolerance.atol,
                                           run.tolerance.rtol,
                                           run.tolerance.ulp,
                                           tally.largest[GI_ABSOLUTE].error,
                                           tally.largest[GI_RELATIVE].error,
                                           tally.largest[GI_STEPS].error };
    struct gi_difference got;
    assert_true(summarize(run.result, run.reference, run.count, &limits, &got));
    assert_int_equal(got.finite_pairs, tally.finite_pairs);
    assert_int_equal(got.unequal, tally.unequal);
    assert_int_equal(got.bad, tally.bad);
    assert_true(got.reference_min == tally.reference_min);
    assert_true(got.reference_max == tally.reference_max);
    assert_true(fabs(got.squared_errors - tally.squared_errors) <= 1e-13 * tally.squared_errors);
    assert_true(isnan(*squares) || *squares == got.squared_errors);
    *squares = got.squared_errors;

    double *records[] = { &limits.largest_error, &limits.largest_relative, &limits.largest_steps };
    for (size_t i = 0; i < GI_COUNT(records) && tally.unequal > 0; i++) {
        double record = *records[i];
        *records[i] = nextafter(record, 0);
        assert_false(summarize(run.result, run.reference, run.count, &limits, &got));
        *records[i] = record;
    }
    float *last = &run.result[run.count - 1];
    *last = isnan(*last) ? INFINITY : NAN;
    assert_false(summarize(run.result, run.reference, run.count, &limits, &got));
}

static void every_level_agrees_with_the_tally(void **state)
{
    (void)state;
    struct random random = { 1 };
    for (int i = 0; i < trial_count(400); i++) {
        struct run run = random_run(&random);
        double squares = NAN;
        for (enum gi_simd_level level = GI_SIMD_BASE; level <= gi_simd_supported(); level++)
            check_level(gi_difference_at(level), run, &squares);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(every_level_agrees_with_the_tally) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The kernels that combine or measure frames, on every lane, against their references. */
#include <stdio.h>

#include "core/backend/backend.h"
#include "kernels/measure/moments.h"
#include "kernels/measure/select.h"
#include "kernels/stack/order.h"
#include "kernels/stack/rolling.h"
#include "kernels/stack/running.h"
#include "tests/c/support/trial.h"

static struct gi_stack_args random_args(struct random *random, int method)
{
    static const double sigmas[] = { 3, 1.5, 1, 0.4 };
    return (struct gi_stack_args){ .method = method,
                                   .omits_nan = random_int(random, 0, 1),
                                   .uses_mad = random_int(random, 0, 2) == 0,
                                   .ddof = random_int(random, 0, 2),
                                   .iterations = random_int(random, 1, 6),
                                   .q = random_int(random, 0, 40) * 2.5,
                                   .sigma = sigmas[random_int(random, 0, GI_COUNT(sigmas) - 1)] };
}

static void check(void **state, struct random *random, const struct gi_kernel *kernel,
                  struct gi_stack_args args, int in_count, int depth)
{
    struct trial trial = { .kernel = kernel,
                           .args = &args,
                           .in_count = in_count,
                           .depth = depth,
                           .size = { random_int(random, 1, depth > 100 ? 40 : 300),
                                     random_int(random, 1, 4) },
                           .reach = depth + 1,
                           .seed = random_bits(random) };
    snprintf(trial.args_text, sizeof trial.args_text,
             "method %d, depth %d, omit %d, mad %d, sigma %g, iterations %d, q %g", args.method,
             depth, args.omits_nan, args.uses_mad, args.sigma, args.iterations, args.q);
    trial_check(state, &trial);
}

static void running_statistics(void **state)
{
    static const int methods[] = { GI_STACK_SUM, GI_STACK_MEAN, GI_STACK_MIN,
                                   GI_STACK_MAX, GI_STACK_STD,  GI_STACK_COUNT };
    struct random random = { 1 };
    for (int i = 0; i < trial_count(180); i++) {
        struct gi_stack_args args = random_args(&random, methods[i % GI_COUNT(methods)]);
        bool is_spread = args.method == GI_STACK_STD;
        check(state, &random, is_spread ? &gi_spread_kernel : &gi_running_kernel, args, 2, 0);
        check(state, &random, is_spread ? &gi_spread_end_kernel : &gi_running_end_kernel, args, 1,
              0);
    }
}

static void check_depth(void **state, struct random *random, int depth)
{
    static const int methods[] = { GI_STACK_MEDIAN, GI_STACK_PERCENTILE, GI_STACK_SIGMA_CLIP };
    for (size_t i = 0; i < GI_COUNT(methods); i++)
        check(state, random, &gi_order_kernel, random_args(random, methods[i]), 1, depth);
    check(state, random, &gi_rejected_kernel, random_args(random, GI_STACK_SIGMA_CLIP), 1, depth);
}

static void every_small_depth(void **state)
{
    struct random random = { 2 };
    for (int i = 0; i < trial_count(70); i++)
        check_depth(state, &random, 1 + i * 33 % 70);
}

static void deep_stacks(void **state)
{
    static const int depths[] = { 129, 96, 127, 128, 200, 257, 1000 };
    struct random random = { 3 };
    for (int i = 0; i < trial_count(GI_COUNT(depths)); i++)
        check_depth(state, &random, depths[i % GI_COUNT(depths)]);
}

/* Windows are cut at the start, at the end, at both or at neither. */
static void rolling_windows(void **state)
{
    struct random random = { 5 };
    for (int i = 0; i < trial_count(300); i++) {
        struct gi_stack_args args = random_args(&random, i % (GI_STACK_MAX + 1));
        int size = args.grouping.window = random_int(&random, 1, i % 7 ? 18 : 130);
        int lead = random_int(&random, 0, 1) ? size / 2 : size - 1;
        int before = random_int(&random, 0, lead), after = random_int(&random, 0, size - 1 - lead);
        int count = random_int(&random, 1, i % 3 ? 2 * size + 2 : 3);
        struct trial trial = { .kernel = &gi_rolling_kernel,
                               .args = &args,
                               .in_count = 1,
                               .depth = before + count + after,
                               .result_count = count,
                               .first_window = before - lead,
                               .size = { random_int(&random, 1, size > 18 ? 20 : 150),
                                         random_int(&random, 1, 3) },
                               .reach = i % 2 ? size : 20 * size,
                               .seed = random_bits(&random) };
        snprintf(trial.args_text, sizeof trial.args_text, "method %d, size %d, omit %d, %d+%d+%d",
                 args.method, size, args.omits_nan, before, count, after);
        trial_check(state, &trial);
    }
}

/* Large samples and then a small one, whose sum just fits float64 or just does not. Once the large
 * ones have left the window, any bits that the small one lost would show. */
static void sums_slide_only_while_they_are_exact(void **state)
{
    (void)state;
    enum { SIZE = 63, DEPTH = 3 * SIZE, RESULTS = DEPTH - SIZE + 1, WIDTH = 16 };
    _Alignas(GI_HOST_ALIGN) float in[DEPTH + 1][WIDTH] = { 0 }, out[2][RESULTS][WIDTH],
                                             temp[SIZE + 1][WIDTH];
    struct gi_stack_args args = { .method = GI_STACK_SUM, .grouping.window = SIZE };
    struct gi_call call = {
        .args = &args,
        .in = { { .data = in,
                  .pitch = sizeof *in,
                  .width = WIDTH,
                  .height = 1,
                  .rows = { 0, DEPTH } } },
        .out = { .pitch = sizeof *in, .width = WIDTH, .height = 1, .rows = { 0, 1 } },
        .temp = { .data = temp },
        .depth = DEPTH,
        .frame_rows = 1,
        .result_count = RESULTS
    };
    for (int spread = 18; spread < 32; spread++) {
        for (int frame = 0; frame < SIZE; frame++)
            in[frame][0] = ldexpf(0xffffff, spread);
        in[SIZE][0] = 0xffffff;
        call.out.data = out[0];
        gi_rolling_reference(&call);
        call.out.data = out[1];
        for (enum gi_simd_level level = GI_SIMD_BASE; level <= gi_simd_supported(); level++) {
            gi_rolling_kernel.cpu[level](&call);
            assert_memory_equal(out[0], out[1], sizeof out[0]);
        }
    }
}

static void row_moments(void **state)
{
    struct random random = { 4 };
    for (int i = 0; i < trial_count(150); i++) {
        struct gi_moments_args args = { i % 2 };
        int width = random_int(&random, 1, i % 3 ? 140 : 1200);
        struct trial trial = { .kernel = &gi_moments_kernel,
                               .args = &args,
                               .in_count = 1,
                               .size = { width, random_int(&random, 1, 9) },
                               .reach = width,
                               .seed = random_bits(&random) };
        trial_check(state, &trial);
    }
}

static void select_percentiles(gi_kernel_fn *count_digits, struct gi_plane in,
                               struct gi_selection *selection)
{
    while (selection->round < GI_SELECT_ROUNDS) {
        static uint64_t counts[GI_SELECT_COUNTS];
        memset(counts, 0, sizeof counts);
        count_digits(
            &(struct gi_call){ .args = selection, .in = { in }, .out = in, .counts = counts });
        gi_selection_advance(selection, counts);
    }
}

static void every_level_selects_the_same_samples(void **state)
{
    (void)state;
    enum { MOST = 700, ROWS = 3 };
    struct random random = { 6 };
    for (int i = 0; i < trial_count(200); i++) {
        static float samples[ROWS + 1][MOST];
        random_samples(&random, samples, (size_t)ROWS * MOST, false, 10);
        struct gi_plane in = { samples, sizeof *samples, random_int(&random, 1, MOST),
                               ROWS,    { 0, ROWS },     0 };
        double low = random_int(&random, 0, 100);
        const struct gi_selection start = { .percentiles = { low, i % 3 ? 99.5 : low },
                                            .finite_only = i % 2 };
        struct gi_selection expected = start;
        select_percentiles(gi_count_digits_reference, in, &expected);
        for (enum gi_simd_level level = GI_SIMD_BASE; level <= gi_simd_supported(); level++) {
            struct gi_selection got = start;
            select_percentiles(gi_count_digits_kernel.cpu[level], in, &got);
            assert_int_equal(got.sample_count, expected.sample_count);
            assert_memory_equal(got.prefixes, expected.prefixes, sizeof got.prefixes);
        }
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TESTS(running_statistics),
        TRIAL_TESTS(every_small_depth),
        TRIAL_TESTS(deep_stacks),
        TRIAL_TESTS(rolling_windows),
        cmocka_unit_test(sums_slide_only_while_they_are_exact),
        TRIAL_TESTS(row_moments),
        cmocka_unit_test(every_level_selects_the_same_samples),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

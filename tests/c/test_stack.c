/* The kernels that combine or measure frames, on every lane, against their references. */
#include <stdio.h>

#include "kernels/measure/moments.h"
#include "kernels/stack/order.h"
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

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TESTS(running_statistics),
        TRIAL_TESTS(every_small_depth),
        TRIAL_TESTS(deep_stacks),
        TRIAL_TESTS(row_moments),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

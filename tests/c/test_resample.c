/* The vector and CUDA paths of resize and shift against their references. An argument such as
 * "*gpu*" picks tests. */
#include <math.h>
#include <stdio.h>

#include "kernels/resample/resize.h"
#include "kernels/resample/shift.h"
#include "tests/c/support/trial.h"

enum { FILTERS = GI_FILTER_LANCZOS + 1, BORDERS = GI_BORDER_CONSTANT + 1 };

static struct gi_size random_size(struct random *random, int max_width, int max_height)
{
    int width = random_int(random, 1, max_width);
    return (struct gi_size){ width, random_int(random, 1, max_height) };
}

static int taps_along(int filter, int in, int out)
{
    return GI_MIN(2 * gi_filter_reach(filter) * GI_DIV_UP(in, out), in);
}

static void check_resize(void **state, struct random *random, int filter, struct gi_size in,
                         struct gi_size out)
{
    struct gi_resize_args args = { .size = out, .filter = filter };
    struct trial trial = { .kernel = &gi_resize_kernel,
                           .args = &args,
                           .in_count = 1,
                           .size = in,
                           .reach = taps_along(filter, in.width, out.width) *
                                    taps_along(filter, in.height, out.height),
                           .seed = random_bits(random) };
    snprintf(trial.args_text, sizeof trial.args_text, "to %dx%d filter=%s", out.width, out.height,
             gi_filter_names[filter]);
    trial_check(state, &trial);
}

static void resize_small_frames(void **state)
{
    struct random random = { 1 };
    for (int i = 0; i < trial_count(400); i++) {
        struct gi_size in = random_size(&random, i % 3 ? 150 : 6, i % 5 ? 60 : 6);
        struct gi_size out = random_size(&random, i % 7 ? 150 : 6, i % 11 ? 60 : 6);
        /* An odd factor puts some taps at whole distances, where their weight is zero. */
        if (i % 13 < 3)
            out = (struct gi_size){ in.width * (i % 2 ? 3 : 1), in.height * (i % 13 ? 3 : 1) };
        check_resize(state, &random, i % FILTERS, in, out);
    }
}

static void resize_large_frames(void **state)
{
    static const struct gi_size cases[][2] = {
        { { 1101, 303 }, { 550, 151 } }, { { 300, 90 }, { 1031, 270 } },
        { { 9001, 37 }, { 2, 5 } },      { { 3, 20001 }, { 5, 1 } },
        { { 2, 3 }, { 3, 20001 } },      { { 4000, 8 }, { 3000, 6 } },
        { { 8, 4000 }, { 6, 3000 } },
    };
    struct random random = { 2 };
    for (int i = 0; i < trial_count(GI_COUNT(cases) * FILTERS); i++) {
        const struct gi_size *sizes = cases[i % GI_COUNT(cases)];
        check_resize(state, &random, i % FILTERS, sizes[0], sizes[1]);
    }
}

static double random_distance(struct random *random, int length)
{
    static const double odd_ones[] = { 0, 0.5, -0.5, 1e-20, -1e-20, 3e-16, 1e300, -4e9 - 0.25 };
    switch (random_int(random, 0, 3)) {
    case 0:
        return odd_ones[random_int(random, 0, GI_COUNT(odd_ones) - 1)];
    case 1:
        return random_int(random, -length, length);
    case 2:
        return random_int(random, -300 * length, 300 * length) / 100.0;
    default:
        return random_int(random, -500, 500) / 100.0;
    }
}

static void check_shift(void **state, struct random *random, int mode, struct gi_size size)
{
    static const double fills[] = { 0, -0.0, 0.1, -7, 1e30 };
    struct gi_shift_args args = { .filter = mode % FILTERS, .border = mode % BORDERS };
    args.dx = random_distance(random, size.width);
    args.dy = random_distance(random, size.height);
    args.fill = fills[random_int(random, 0, GI_COUNT(fills) - 1)];
    struct trial trial = { .kernel = &gi_shift_kernel,
                           .args = &args,
                           .in_count = 1,
                           .size = size,
                           .reach = 4 * gi_filter_reach(args.filter) * gi_filter_reach(args.filter),
                           .seed = random_bits(random) };
    snprintf(trial.args_text, sizeof trial.args_text,
             "dx=%.17g dy=%.17g filter=%s border=%s fill=%g", args.dx, args.dy,
             gi_filter_names[args.filter], gi_border_names[args.border], args.fill);
    trial_check(state, &trial);
}

static void shift_small_frames(void **state)
{
    struct random random = { 3 };
    for (int i = 0; i < trial_count(600); i++)
        check_shift(state, &random, i, random_size(&random, i % 3 ? 100 : 5, i % 7 ? 40 : 5));
}

/* Rows of several of the GPU's pieces, and of just one. */
static void shift_large_frames(void **state)
{
    static const struct gi_size sizes[] = { { 1101, 33 }, { 480, 9 },   { 481, 9 }, { 960, 20 },
                                            { 9003, 7 },  { 2, 20001 }, { 479, 70 } };
    struct random random = { 4 };
    for (int i = 0; i < trial_count(60); i++)
        check_shift(state, &random, i, sizes[i % GI_COUNT(sizes)]);
}

static void leaps_end_where_single_steps_do(void **state)
{
    (void)state;
    struct random random = { 5 };
    for (int i = 0; i < 300; i++) {
        struct gi_size lengths = random_size(&random, 3000, 3000);
        double step = (double)lengths.width / lengths.height, at = step / 2;
        for (int position = 0; position < lengths.height; position++) {
            assert_true(gi_walked_centre(step, position) == at);
            at += step;
        }
    }
}

static void the_sine_is_good_to_float64(void **state)
{
    (void)state;
    for (int i = 0; i <= 3072; i++)
        assert_true(fabsl(gi_sin_pi(i / 1024.0) - sinl(i * M_PIl / 1024)) < 1e-15);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TESTS(resize_small_frames),
        TRIAL_TESTS(resize_large_frames),
        TRIAL_TESTS(shift_small_frames),
        TRIAL_TESTS(shift_large_frames),
        cmocka_unit_test(leaps_end_where_single_steps_do),
        cmocka_unit_test(the_sine_is_good_to_float64),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

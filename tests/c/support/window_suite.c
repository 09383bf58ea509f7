#include "tests/c/support/window_suite.h"

#include <stdio.h>

enum { BORDERS = GI_BORDER_VALID + 1, NAN_MODES = GI_NAN_FILL + 1, MAX_SIZE = 1023 };

static const struct window_suite *suite;

struct choice {
    struct gi_window window;
    int variant;
};

static struct gi_size random_size(struct random *random, int max_width, int max_height)
{
    int width = random_int(random, 1, max_width);
    return (struct gi_size){ width, random_int(random, 1, max_height) };
}

/* Half of them propagate NaN, which is the default and has the most fast paths. */
static struct choice random_args(struct random *random, struct gi_size size)
{
    static const double fills[] = { 0, -0.0, 0.1, -7, 1e30 };
    struct choice args = { .window = { .size = size, .repeat = 1 } };
    args.window.border = random_int(random, 0, BORDERS - 1);
    if (random_int(random, 0, 1))
        args.window.nan = random_int(random, GI_NAN_OMIT, GI_NAN_FILL);
    if (args.window.border == GI_BORDER_CONSTANT)
        args.window.fill = fills[random_int(random, 0, GI_COUNT(fills) - 1)];
    if (args.window.fill == -7 && args.window.nan == GI_NAN_PROPAGATE && size.width % 2)
        args.window.fill = gi_nan();
    args.variant = random_int(random, 0, suite->variants - 1);
    return args;
}

static void check(void **state, struct random *random, struct choice args, struct gi_size out)
{
    const struct gi_window *window = &args.window;
    struct trial trial = { .in_count = 1, .size = out, .seed = random_bits(random) };
    if (window->border == GI_BORDER_VALID) {
        trial.size.width += window->size.width - 1;
        trial.size.height += window->size.height - 1;
    }
    trial.reach = GI_MIN(window->size.width, trial.size.width) *
                  GI_MIN(window->size.height, trial.size.height);
    snprintf(trial.args_text, sizeof trial.args_text,
             "size=%dx%d border=%s fill=%g nan=%s variant=%d", window->size.width,
             window->size.height, gi_border_names[window->border], window->fill,
             gi_nan_mode_names[window->nan], args.variant);
    suite->check(state, trial, *window, args.variant);
}

static void every_mode(void **state)
{
    static const struct gi_size sizes[] = { { 1, 1 }, { 3, 3 }, { 4, 4 }, { 5, 5 }, { 18, 11 } };
    struct random random = { 1 };
    for (size_t i = 0; i < GI_COUNT(sizes); i++)
        for (int mode = 0; mode < BORDERS * NAN_MODES * suite->variants; mode++) {
            struct choice args = random_args(&random, sizes[i]);
            args.variant = mode % suite->variants;
            args.window.nan = mode / suite->variants % NAN_MODES;
            args.window.border = mode / suite->variants / NAN_MODES;
            check(state, &random, args, random_size(&random, 70, 24));
        }
}

static void every_small_square(void **state)
{
    struct random random = { 2 };
    for (int size = 1; size <= 40; size++)
        for (int i = 0; i < trial_count(6); i++) {
            struct choice args = random_args(&random, (struct gi_size){ size, size });
            check(state, &random, args, random_size(&random, 150, 70));
        }
}

/* Most filters have paths of their own for these. */
static void squares_of_3_and_5(void **state)
{
    struct random random = { 8 };
    for (int i = 0; i < trial_count(60); i++) {
        struct gi_size size = { 3 + i % 2 * 2, 3 + i % 2 * 2 };
        struct choice args = random_args(&random, size);
        args.window.nan = GI_NAN_PROPAGATE;
        check(state, &random, args, random_size(&random, 400, 50));
    }
}

static void rectangles(void **state)
{
    struct random random = { 3 };
    for (int i = 0; i < trial_count(300); i++) {
        int most = i % 3 ? 10 : 70;
        struct choice args = random_args(&random, random_size(&random, most, most));
        check(state, &random, args, random_size(&random, 140, 50));
    }
}

static void frames_smaller_than_the_window(void **state)
{
    struct random random = { 4 };
    for (int i = 0; i < trial_count(400); i++) {
        int most = i % 2 ? 9 : 50;
        struct choice args = random_args(&random, random_size(&random, most, most));
        check(state, &random, args, (struct gi_size){ 1 + i % 5, 1 + i / 5 % 5 });
    }
}

/* The reference's time grows with the window's area, so each axis is long in turn. */
static void sizes_round_powers_of_two(void **state)
{
    struct random random = { 5 };
    for (int power = 64; power <= 1024; power *= 2)
        for (int size = power - 1; size <= GI_MIN(power + 1, MAX_SIZE); size++)
            for (int i = 0; i < trial_count(2); i++) {
                int brief = random_int(&random, 1, 12);
                struct choice wide = random_args(&random, (struct gi_size){ size, brief });
                check(state, &random, wide, random_size(&random, 2 * size, 6));
                struct choice tall = random_args(&random, (struct gi_size){ brief, size });
                check(state, &random, tall, random_size(&random, 6, 2 * size));
            }
}

static void large_squares(void **state)
{
    static const int sizes[] = { 1023, 101, 255, 64, 512, 129 };
    struct random random = { 6 };
    for (int i = 0; i < trial_count(GI_COUNT(sizes)); i++) {
        int size = sizes[i % GI_COUNT(sizes)];
        struct choice args = random_args(&random, (struct gi_size){ size, size });
        check(state, &random, args, random_size(&random, 300, 4000 / size));
    }
}

/* Frames of several tiles and strips, with a ragged last one. */
static void large_frames(void **state)
{
    static const struct {
        struct gi_size window, frame;
    } cases[] = {
        { { 5, 5 }, { 1101, 703 } }, { { 15, 15 }, { 1030, 530 } }, { { 3, 3 }, { 9001, 37 } },
        { { 31, 9 }, { 9003, 19 } }, { { 7, 101 }, { 131, 1100 } }, { { 301, 13 }, { 4500, 9 } },
        { { 8, 6 }, { 4096, 33 } },  { { 2, 2 }, { 3, 70001 } },    { { 4, 12 }, { 2, 70001 } },
    };
    struct random random = { 7 };
    for (int i = 0; i < trial_count(GI_COUNT(cases)); i++) {
        size_t which = i % GI_COUNT(cases);
        check(state, &random, random_args(&random, cases[which].window), cases[which].frame);
    }
}

int window_suite_run(const struct window_suite *filter, int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TESTS(every_mode),
        TRIAL_TESTS(every_small_square),
        TRIAL_TESTS(squares_of_3_and_5),
        TRIAL_TESTS(rectangles),
        TRIAL_TESTS(frames_smaller_than_the_window),
        TRIAL_TESTS(sizes_round_powers_of_two),
        TRIAL_TESTS(large_squares),
        TRIAL_TESTS(large_frames),
    };
    suite = filter;
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The median's vector and CUDA paths against its reference. An argument such as "*gpu*" picks
 * tests. */
#include <stdio.h>

#include "kernels/median/median.h"
#include "kernels/median/planned.h"
#include "tests/c/support/trial.h"

/* A mode is a NaN mode, or after those a side to despeckle. */
enum { BORDERS = GI_BORDER_VALID + 1, NAN_MODES = GI_NAN_FILL + 1, MODES = NAN_MODES + 3 };

static struct gi_size random_size(struct random *random, int max_width, int max_height)
{
    int width = random_int(random, 1, max_width);
    return (struct gi_size){ width, random_int(random, 1, max_height) };
}

static struct gi_median_args args_for(struct random *random, struct gi_size size, int border,
                                      int mode)
{
    static const double fills[] = { 0, -0.0, 0.1, -7, 1e30 }, thresholds[] = { 0, 0.3, 100 };
    struct gi_median_args args = { .window = { .size = size, .border = border, .repeat = 1 } };
    if (border == GI_BORDER_CONSTANT)
        args.window.fill = fills[random_int(random, 0, GI_COUNT(fills) - 1)];
    args.despeckles = mode >= NAN_MODES;
    if (args.despeckles) {
        args.side = mode - NAN_MODES;
        args.threshold = thresholds[random_int(random, 0, GI_COUNT(thresholds) - 1)];
    } else {
        args.window.nan = mode;
    }
    return args;
}

static struct gi_median_args random_args(struct random *random, struct gi_size size)
{
    int border = random_int(random, 0, BORDERS - 1);
    return args_for(random, size, border, random_int(random, 0, MODES - 1));
}

static void check(void **state, struct random *random, struct gi_median_args args,
                  struct gi_size out)
{
    const struct gi_window *window = &args.window;
    struct trial trial = { .kernel = &gi_median_kernel,
                           .args = &args,
                           .in_count = 1,
                           .size = out,
                           .seed = random_bits(random) };
    if (window->border == GI_BORDER_VALID) {
        trial.size.width += window->size.width - 1;
        trial.size.height += window->size.height - 1;
    }
    /* Where NaN is left out, many in a window hide nothing. */
    bool is_sparse = gi_median_propagates(&args) || random_int(random, 0, 1);
    trial.reach = is_sparse ? window->size.width * window->size.height : 1;
    snprintf(trial.args_text, sizeof trial.args_text,
             "size=%dx%d border=%s fill=%g nan=%s despeckles=%d threshold=%g side=%d",
             window->size.width, window->size.height, gi_border_names[window->border], window->fill,
             gi_nan_mode_names[window->nan], args.despeckles, args.threshold, args.side);
    trial_check(state, &trial);
}

static void every_mode(void **state)
{
    static const struct gi_size sizes[] = { { 3, 3 }, { 5, 5 }, { 7, 7 },
                                            { 5, 3 }, { 9, 7 }, { 13, 5 } };
    struct random random = { 1 };
    for (size_t i = 0; i < GI_COUNT(sizes); i++)
        for (int mode = 0; mode < BORDERS * MODES; mode++) {
            struct gi_median_args args = args_for(&random, sizes[i], mode / MODES, mode % MODES);
            check(state, &random, args, random_size(&random, 50, 24));
        }
}

static void every_small_size(void **state)
{
    struct random random = { 2 };
    for (int width = 1; width <= 9; width += 2)
        for (int height = 1; height <= 9; height += 2)
            for (int i = 0; i < trial_count(3); i++) {
                struct gi_median_args args =
                    random_args(&random, (struct gi_size){ width, height });
                check(state, &random, args, random_size(&random, 140, 40));
            }
}

/* Planning asserts that a network fits its arrays. */
static void every_planned_size(void **state)
{
    struct random random = { 5 };
    for (int width = 1; width <= GI_MEDIAN_MAX_SIZE; width += 2)
        for (int height = 1; height <= GI_MEDIAN_MAX_SIZE; height += 2) {
            struct gi_size size = { width, height };
            for (int nan = 0; nan < NAN_MODES && gi_median_can_be_planned(size); nan++) {
                int border = nan == GI_NAN_FILL ? GI_BORDER_SHRINK : GI_BORDER_MIRROR;
                check(state, &random, args_for(&random, size, border, nan),
                      (struct gi_size){ 19, 6 });
            }
        }
}

static void frames_smaller_than_the_window(void **state)
{
    struct random random = { 3 };
    for (int i = 0; i < trial_count(200); i++) {
        int most = i % 2 ? 7 : GI_MEDIAN_MAX_SIZE;
        struct gi_size size = random_size(&random, most, most);
        size = (struct gi_size){ size.width | 1, size.height | 1 };
        check(state, &random, random_args(&random, size),
              (struct gi_size){ 1 + i % 5, 1 + i / 5 % 5 });
    }
}

/* Frames of several tiles and strips, with a ragged last one. */
static void large_frames(void **state)
{
    static const struct {
        struct gi_size window, frame;
    } cases[] = {
        { { 3, 3 }, { 1101, 103 } }, { { 5, 5 }, { 1030, 75 } }, { { 7, 7 }, { 530, 70 } },
        { { 15, 15 }, { 131, 70 } }, { { 63, 63 }, { 66, 27 } }, { { 63, 63 }, { 5, 67 } },
        { { 31, 29 }, { 35, 110 } }, { { 49, 1 }, { 1030, 9 } }, { { 1, 49 }, { 35, 150 } },
        { { 63, 1 }, { 70, 140 } },  { { 1, 63 }, { 70, 140 } }, { { 3, 3 }, { 2, 70001 } },
    };
    struct random random = { 4 };
    for (int i = 0; i < trial_count(GI_COUNT(cases)); i++) {
        size_t which = i % GI_COUNT(cases);
        check(state, &random, random_args(&random, cases[which].window), cases[which].frame);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TESTS(every_mode),         TRIAL_TESTS(every_small_size),
        TRIAL_TESTS(every_planned_size), TRIAL_TESTS(frames_smaller_than_the_window),
        TRIAL_TESTS(large_frames),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

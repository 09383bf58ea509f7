/* The vector and CUDA paths of gaussian, convolve and gradient against their references. An
 * argument such as "*gpu*" picks tests. */
#include <stdio.h>
#include <stdlib.h>

#include "kernels/convolve/convolve.h"
#include "kernels/gaussian/gaussian.h"
#include "tests/c/support/trial.h"

enum { BORDERS = GI_BORDER_VALID + 1, NAN_MODES = GI_NAN_FILL + 1 };

static struct gi_size random_size(struct random *random, int max_width, int max_height)
{
    int width = random_int(random, 1, max_width);
    return (struct gi_size){ width, random_int(random, 1, max_height) };
}

static struct gi_window window_of(struct random *random, struct gi_size size, int border, int nan)
{
    static const double fills[] = { 0, -0.0, 0.1, -7, 1e30 };
    struct gi_window window = { .size = size, .border = border, .nan = nan, .repeat = 1 };
    if (border == GI_BORDER_CONSTANT)
        window.fill = fills[random_int(random, 0, GI_COUNT(fills) - 1)];
    return window;
}

/* A border that leaves no pixel out. */
static int whole_border(struct random *random)
{
    int border = random_int(random, 0, GI_BORDER_SHRINK);
    return border == GI_BORDER_SHRINK ? GI_BORDER_VALID : border;
}

/* `trial` has its kernel, args and table. */
static void check(void **state, struct random *random, struct trial trial, struct gi_size out)
{
    const struct gi_window *window = trial.args;
    trial.in_count = trial.weights ? 2 : 1;
    trial.size = out;
    trial.seed = random_bits(random);
    if (window->border == GI_BORDER_VALID) {
        trial.size.width += window->size.width - 1;
        trial.size.height += window->size.height - 1;
    }
    trial.reach = GI_MIN(window->size.width, trial.size.width) *
                  GI_MIN(window->size.height, trial.size.height);
    snprintf(trial.args_text, sizeof trial.args_text, "size=%dx%d border=%s fill=%g nan=%s",
             window->size.width, window->size.height, gi_border_names[window->border], window->fill,
             gi_nan_mode_names[window->nan]);
    trial_check(state, &trial);
}

/* Not from the heap, as a skipped test jumps past any free. */
static float *table_of(struct gi_size size)
{
    static float space[1 << 20];
    assert_true((size_t)size.width * (size_t)size.height <= GI_COUNT(space));
    return memset(space, 0, (size_t)size.width * (size_t)size.height * sizeof *space);
}

/* The window reaches only two sigmas, so that even its outermost weights show. */
static void check_gaussian(void **state, struct random *random, struct gi_size radius, int border,
                           int nan, struct gi_size out)
{
    struct gi_pair sigma = { radius.width / 2.0, radius.height / 2.0 };
    struct gi_window window = window_of(random, gi_gaussian_window_size(sigma, 2), border, nan);
    struct gi_size size = gi_gaussian_weights_size(window.size);
    float *table = table_of(size);
    gi_gaussian_weights(sigma, window.size, table);
    struct trial trial = {
        .kernel = &gi_gaussian_kernel, .args = &window, .weights = table, .weights_size = size
    };
    check(state, random, trial, out);
}

static void gaussian_in_every_mode(void **state)
{
    static const struct gi_size radii[] = { { 0, 0 }, { 1, 1 }, { 8, 8 }, { 35, 2 }, { 0, 40 } };
    struct random random = { 1 };
    for (int i = 0; i < trial_count(GI_COUNT(radii) * BORDERS * NAN_MODES); i++)
        check_gaussian(state, &random, radii[i % GI_COUNT(radii)], i % BORDERS, i % NAN_MODES,
                       random_size(&random, 150, 40));
}

static void gaussian_of_every_small_radius(void **state)
{
    struct random random = { 2 };
    for (int i = 0; i < trial_count(160); i++) {
        struct gi_size radius = { i * 13 % 40, i < 80 ? i * 13 % 40 : random_int(&random, 0, 40) };
        check_gaussian(state, &random, radius, whole_border(&random), GI_NAN_PROPAGATE,
                       random_size(&random, 200, 70));
    }
}

static void gaussian_on_tiny_frames(void **state)
{
    struct random random = { 3 };
    for (int i = 0; i < trial_count(200); i++) {
        int most = i % 20 ? 12 : 300;
        struct gi_size radius = random_size(&random, most, most);
        check_gaussian(state, &random, radius, i % BORDERS, i % 2 ? i % NAN_MODES : 0,
                       random_size(&random, 5, 5));
    }
}

/* Frames of several tiles, with some that touch no border. */
static void gaussian_on_large_frames(void **state)
{
    static const struct {
        struct gi_size radius, frame;
        int nan;
    } cases[] = {
        { { 41, 33 }, { 901, 90 }, GI_NAN_PROPAGATE },
        { { 8, 8 }, { 1101, 203 }, GI_NAN_PROPAGATE },
        { { 6, 9 }, { 700, 75 }, GI_NAN_OMIT },
        { { 32, 32 }, { 300, 170 }, GI_NAN_PROPAGATE },
        { { 13, 16 }, { 730, 290 }, GI_NAN_PROPAGATE },
        { { 32, 17 }, { 650, 310 }, GI_NAN_PROPAGATE },
        { { 800, 1 }, { 2300, 3 }, GI_NAN_PROPAGATE },
        { { 1, 800 }, { 3, 1700 }, GI_NAN_FILL },
        { { 1, 1 }, { 2, 70001 }, GI_NAN_FILL },
        { { 2, 1 }, { 140001, 2 }, GI_NAN_OMIT },
    };
    struct random random = { 4 };
    for (int i = 0; i < trial_count(GI_COUNT(cases)); i++) {
        size_t which = i % GI_COUNT(cases);
        check_gaussian(state, &random, cases[which].radius, whole_border(&random), cases[which].nan,
                       cases[which].frame);
    }
}

/* A quarter of the weights are zero, of either sign. */
static void check_convolve(void **state, struct random *random, struct gi_size size,
                           struct gi_size out)
{
    struct gi_convolve_args args = { .window = window_of(random, size, whole_border(random),
                                                         GI_NAN_PROPAGATE) };
    args.window.anchor = GI_ANCHOR_FLIPPED;
    float *table = table_of(size);
    for (int i = 0; i < size.width * size.height; i++) {
        float weight = (float)random_int(random, -1000, 1000) / 777;
        table[i] = random_int(random, 0, 3) ? weight : 0 * weight;
    }
    struct trial trial = {
        .kernel = &gi_convolve_kernel, .args = &args, .weights = table, .weights_size = size
    };
    check(state, random, trial, out);
}

static void convolve_with_small_kernels(void **state)
{
    struct random random = { 5 };
    for (int i = 0; i < trial_count(300); i++) {
        struct gi_size size = random_size(&random, 11, 11);
        check_convolve(state, &random, size,
                       i % 3 ? random_size(&random, 140, 30) : random_size(&random, 5, 5));
    }
}

/* A GPU does these in registers. */
static void convolve_with_squares_of_3_and_5(void **state)
{
    struct random random = { 8 };
    for (int i = 0; i < trial_count(80); i++) {
        struct gi_size size = { 3 + i % 2 * 2, 3 + i % 2 * 2 };
        check_convolve(state, &random, size,
                       i % 5 ? random_size(&random, 400, 50) : random_size(&random, 5, 5));
    }
}

static void convolve_at_large_sizes(void **state)
{
    static const struct gi_size cases[][2] = {
        { { 4, 6 }, { 1101, 70 } },   { { 3, 3 }, { 2500, 40 } },   { { 31, 18 }, { 430, 45 } },
        { { 1023, 2 }, { 1500, 9 } }, { { 2, 1023 }, { 9, 700 } },  { { 2, 2 }, { 3, 70001 } },
        { { 65, 65 }, { 140, 35 } },  { { 1020, 19 }, { 135, 6 } },
    };
    struct random random = { 6 };
    for (int i = 0; i < trial_count(GI_COUNT(cases)); i++)
        check_convolve(state, &random, cases[i % GI_COUNT(cases)][0],
                       cases[i % GI_COUNT(cases)][1]);
}

static void gradient(void **state)
{
    struct random random = { 7 };
    for (int i = 0; i < trial_count(150); i++) {
        struct gi_window window =
            window_of(&random, (struct gi_size){ 3, 3 }, whole_border(&random), GI_NAN_PROPAGATE);
        check(state, &random, (struct trial){ .kernel = &gi_gradient_kernel, .args = &window },
              i % 2 ? random_size(&random, 5, 5) : random_size(&random, 1300, 30));
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TESTS(gaussian_in_every_mode),      TRIAL_TESTS(gaussian_of_every_small_radius),
        TRIAL_TESTS(gaussian_on_tiny_frames),     TRIAL_TESTS(gaussian_on_large_frames),
        TRIAL_TESTS(convolve_with_small_kernels), TRIAL_TESTS(convolve_with_squares_of_3_and_5),
        TRIAL_TESTS(convolve_at_large_sizes),     TRIAL_TESTS(gradient),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

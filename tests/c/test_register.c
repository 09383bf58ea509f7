/* The vector and CUDA paths of register's kernels against their references. An argument such as
 * "*gpu*" picks tests. */
#include <math.h>

#include "kernels/register/clean.h"
#include "kernels/register/tiles.h"
#include "tests/c/support/trial.h"

enum { WIDEST = 600, HIGHEST = 30 };

static struct trial random_trial(struct random *random, const struct gi_kernel *kernel,
                                 const void *args, int least_side)
{
    struct trial trial = { .kernel = kernel, .args = args, .in_count = 1, .reach = 9 };
    trial.size.width = random_int(random, least_side, random_int(random, 0, 3) ? 40 : WIDEST);
    trial.size.height = random_int(random, least_side, HIGHEST);
    trial.seed = random_bits(random);
    return trial;
}

static void despike(void **state)
{
    struct random random = { 1 };
    for (int i = 0; i < trial_count(100); i++) {
        struct gi_despike_args args = { .spares_stars = i % 2 };
        struct trial trial = random_trial(&random, &gi_despike_kernel, &args, 1);
        trial_check(state, &trial);
    }
}

static void detail(void **state)
{
    struct random random = { 2 };
    for (int i = 0; i < trial_count(60); i++) {
        struct trial trial = random_trial(&random, &gi_detail_kernel, NULL, GI_BACKGROUND_BLOCK);
        struct gi_size blocks = { trial.size.width / GI_BACKGROUND_BLOCK,
                                  trial.size.height / GI_BACKGROUND_BLOCK };
        size_t count = (size_t)blocks.width * (size_t)blocks.height;
        float background[WIDEST * HIGHEST / (GI_BACKGROUND_BLOCK * GI_BACKGROUND_BLOCK)];
        random_samples(&random, background, count, false, trial.reach);
        trial.in_count = 2;
        trial.weights = background;
        trial.weights_size = blocks;
        trial_check(state, &trial);
    }
}

static struct gi_tile_axis random_axis(struct random *random, int length, int count)
{
    struct gi_tile_axis axis = { .length = random_int(random, 1, length) };
    axis.step = random_int(random, 0, (length - axis.length) / count);
    axis.start = random_int(random, 0, length - axis.length - (count - 1) * axis.step);
    axis.fade_offset = (float)random_int(random, -50, 50) / 100;
    return axis;
}

static void tiles(void **state)
{
    struct random random = { 3 };
    for (int i = 0; i < trial_count(60); i++) {
        struct gi_tiles_args args = { .tiles_across = 3,
                                      .tiles = { i % 3, 1 + i % 4 },
                                      .gain = 0.7f,
                                      .limit = i % 5 ? 4 : INFINITY };
        struct trial trial = random_trial(&random, &gi_tiles_kernel, &args, 1);
        args.x = random_axis(&random, trial.size.width, 3);
        args.y = random_axis(&random, trial.size.height, 2);
        trial_check(state, &trial);
    }
}

static void cross_spectrum(void **state)
{
    struct random random = { 4 };
    for (int i = 0; i < trial_count(60); i++) {
        struct gi_cross_spectrum_args args = { .continues = i % 4 == 0 };
        struct trial trial = random_trial(&random, &gi_cross_spectrum_kernel, &args, 1);
        trial.size.width = GI_ROUND_UP(trial.size.width, 2);
        trial.in_count = 2;
        trial.depth = 1 + i % 5;
        trial_check(state, &trial);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TESTS(despike),
        TRIAL_TESTS(detail),
        TRIAL_TESTS(tiles),
        TRIAL_TESTS(cross_spectrum),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

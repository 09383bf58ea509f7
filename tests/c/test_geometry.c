/* The kernels that move or bin samples, on every lane, against their references. */
#include <stdio.h>

#include "kernels/geometry/bin.h"
#include "kernels/geometry/move.h"
#include "kernels/geometry/pad.h"
#include "tests/c/support/trial.h"

static void check_move(void **state, struct random *random, const struct gi_kernel *kernel,
                       struct gi_move_args args, struct gi_size size)
{
    struct trial trial = { .kernel = kernel,
                           .args = &args,
                           .in_count = 1,
                           .size = size,
                           .reach = 1,
                           .seed = random_bits(random) };
    snprintf(trial.args_text, sizeof trial.args_text, "%dx%d at %d, %d, mirrors %d %d",
             args.size.width, args.size.height, args.x, args.y, args.mirror_x, args.mirror_y);
    trial_check(state, &trial);
}

static struct gi_size random_size(struct random *random, int widest, int tallest)
{
    int width = random_int(random, 1, random_int(random, 0, 2) ? widest : 9);
    return (struct gi_size){ width, random_int(random, 1, random_int(random, 0, 2) ? tallest : 9) };
}

static struct gi_move_args mirrors(int which)
{
    return (struct gi_move_args){ .mirror_x = which & 1, .mirror_y = which & 2 };
}

static void crops(void **state)
{
    struct random random = { 1 };
    for (int i = 0; i < trial_count(160); i++) {
        struct gi_size size = random_size(&random, 1300, 30);
        struct gi_move_args args = { .size.width = random_int(&random, 1, size.width) };
        args.size.height = random_int(&random, 1, size.height);
        args.x = random_int(&random, 0, size.width - args.size.width);
        args.y = random_int(&random, 0, size.height - args.size.height);
        check_move(state, &random, &gi_crop_kernel, args, size);
    }
}

static void pads(void **state)
{
    struct random random = { 5 };
    for (int i = 0; i < trial_count(150); i++) {
        struct trial trial = { .kernel = &gi_pad_kernel, .in_count = 1, .reach = 1 };
        struct gi_pad_args args = { .border = i % (GI_BORDER_CONSTANT + 1),
                                    .fill = i % 2 ? gi_nan() : -7 };
        trial.size = random_size(&random, 300, 30);
        args.size = random_size(&random, 600, 70);
        args.x = random_int(&random, -args.size.width - 5, trial.size.width + 5);
        args.y = random_int(&random, -args.size.height - 5, trial.size.height + 5);
        trial.args = &args;
        trial.seed = random_bits(&random);
        snprintf(trial.args_text, sizeof trial.args_text, "%dx%d at %d, %d, border %d",
                 args.size.width, args.size.height, args.x, args.y, args.border);
        trial_check(state, &trial);
    }
}

static void flips(void **state)
{
    struct random random = { 2 };
    for (int i = 0; i < trial_count(160); i++)
        check_move(state, &random, &gi_flip_kernel, mirrors(i), random_size(&random, 1300, 30));
}

static void transposes(void **state)
{
    struct random random = { 3 };
    for (int i = 0; i < trial_count(160); i++)
        check_move(state, &random, &gi_transpose_kernel, mirrors(i),
                   random_size(&random, 300, 200));
    check_move(state, &random, &gi_transpose_kernel, mirrors(2), (struct gi_size){ 5, 70000 });
}

static void bins(void **state)
{
    struct random random = { 4 };
    for (int i = 0; i < trial_count(200); i++) {
        struct gi_size block = i % 3 ? random_size(&random, 40, 20) : (struct gi_size){ 2, 2 };
        struct gi_size more = random_size(&random, 2500, 40);
        struct gi_bin_args args = { block, i % 2, i / 2 % 2 ? GI_NAN_OMIT : GI_NAN_PROPAGATE };
        struct trial trial = {
            .kernel = &gi_bin_kernel,
            .args = &args,
            .in_count = 1,
            .size = { block.width + more.width - 1, block.height + more.height - 1 },
            .reach = block.width * block.height,
            .seed = random_bits(&random),
        };
        snprintf(trial.args_text, sizeof trial.args_text, "%dx%d, method %d, nan %d", block.width,
                 block.height, args.method, args.nan);
        trial_check(state, &trial);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TESTS(crops),      TRIAL_TESTS(pads), TRIAL_TESTS(flips),
        TRIAL_TESTS(transposes), TRIAL_TESTS(bins),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

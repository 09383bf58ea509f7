/* The vector and CUDA paths of warp and debayer against their references. An argument such as
 * "*gpu*" picks tests. */
#include <stdio.h>

#include "kernels/debayer/debayer.h"
#include "kernels/warp/warp.h"
#include "tests/c/support/trial.h"

enum { FILTERS = GI_FILTER_LANCZOS + 1, BORDERS = GI_BORDER_CONSTANT + 1 };

static double random_real(struct random *random, double limit)
{
    return random_int(random, -100000, 100000) * limit / 100000;
}

static struct gi_affine random_map(struct random *random, struct gi_size size)
{
    struct gi_affine map = gi_affine_shift(random_real(random, 5), random_real(random, 5));
    int kind = random_int(random, 0, 5);
    if (kind == 0) /* whole or half pixels */
        return gi_affine_shift(random_int(random, -6, 6) / 2.0, random_int(random, -6, 6) / 2.0);
    if (kind == 1)
        return map;
    double change = kind == 2 ? 0.02 : kind == 3 ? 300 : 2;
    map.xx += random_real(random, change);
    map.xy += random_real(random, change);
    map.yx += random_real(random, change);
    map.yy += random_real(random, change);
    struct gi_point centre = gi_affine_apply(map, size.width / 2.0, size.height / 2.0);
    map.x0 += size.width / 2.0 - round(centre.x);
    map.y0 += size.height / 2.0 - round(centre.y);
    return map;
}

static void check_warp(void **state, struct random *random, int mode, struct gi_size size)
{
    static const double fills[] = { NAN, 0, -0.0, 0.1, INFINITY };
    struct gi_warp_args args = { .sampling = { .filter = mode % FILTERS, .border = mode % BORDERS },
                                 .map = random_map(random, size) };
    args.sampling.fill.number = fills[random_int(random, 0, GI_COUNT(fills) - 1)];
    if (mode % 7 == 0)
        args.size.width = random_int(random, 1, 2 * size.width);
    if (mode % 11 == 0)
        args.size.height = random_int(random, 1, 2 * size.height);
    int taps = gi_warp_taps(args.sampling.filter);
    struct trial trial = { .kernel = &gi_warp_kernel,
                           .args = &args,
                           .in_count = 1,
                           .size = size,
                           .reach = taps * taps,
                           .seed = random_bits(random) };
    snprintf(trial.args_text, sizeof trial.args_text, "matrix=%g %g %g / %g %g %g %s %s",
             args.map.xx, args.map.xy, args.map.x0, args.map.yx, args.map.yy, args.map.y0,
             gi_filter_names[args.sampling.filter], gi_border_names[args.sampling.border]);
    trial_check(state, &trial);
}

static void warp_small_frames(void **state)
{
    struct random random = { 1 };
    for (int i = 0; i < trial_count(300); i++) {
        int width = random_int(&random, 1, i % 3 ? 90 : 5);
        check_warp(state, &random, i,
                   (struct gi_size){ width, random_int(&random, 1, i % 13 ? 50 : 5) });
    }
}

static void warp_frames_of_several_tiles(void **state)
{
    static const struct gi_size sizes[] = { { 301, 97 }, { 4099, 7 }, { 7, 3001 } };
    struct random random = { 2 };
    for (int i = 0; i < trial_count(24); i++)
        check_warp(state, &random, i, sizes[i % GI_COUNT(sizes)]);
}

/* A trial makes channel 0, so the patterns give that number to each colour in turn. */
static void debayer_frames(void **state)
{
    static const int patterns[][2][2] = {
        { { 0, 1 }, { 1, 2 } }, { { 2, 1 }, { 1, 0 } }, { { 1, 0 }, { 2, 1 } },
        { { 1, 2 }, { 0, 1 } }, { { 1, 0 }, { 0, 2 } }, { { 0, 1 }, { 2, 0 } },
    };
    struct random random = { 3 };
    for (int i = 0; i < trial_count(120); i++) {
        struct gi_debayer_args args = { .method = i % 2 };
        size_t pattern = (size_t)i / 2 % GI_COUNT(patterns);
        memcpy(args.colours, patterns[pattern], sizeof args.colours);
        struct trial trial = {
            .kernel = &gi_debayer_kernel, .args = &args, .in_count = 1, .reach = 4
        };
        trial.size.width = random_int(&random, 2, i % 5 ? 300 : 4);
        trial.size.height = random_int(&random, 2, 20);
        trial.seed = random_bits(&random);
        snprintf(trial.args_text, sizeof trial.args_text, "method=%d pattern=%zu", args.method,
                 pattern);
        trial_check(state, &trial);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TESTS(warp_small_frames),
        TRIAL_TESTS(warp_frames_of_several_tiles),
        TRIAL_TESTS(debayer_frames),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

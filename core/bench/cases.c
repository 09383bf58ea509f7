#include "core/bench/cases.h"

#include <strings.h>

#include "kernels/boxcar/boxcar.h"
#include "kernels/convolve/convolve.h"
#include "kernels/deviation/deviation.h"
#include "kernels/extremes/extremes.h"
#include "kernels/gaussian/gaussian.h"
#include "kernels/geometry/bin.h"
#include "kernels/geometry/move.h"
#include "kernels/median/median.h"
#include "kernels/pointwise/add.h"
#include "kernels/resample/resize.h"
#include "kernels/resample/shift.h"
#include "kernels/stack/order.h"
#include "kernels/warp/warp.h"

#if GI_WITH_CUDA
#define STUDIES(name) gi_##name##_studies
#else
#define STUDIES(name) NULL
#endif

#define BOXCAR(n)                                                                    \
    "boxcar " #n, "boxcar", &gi_boxcar_kernel,                                       \
        &(const struct gi_boxcar_args){ .window = { .size = { n, n }, .repeat = 1 }, \
                                        .normalize = true },                         \
        .inputs = 1

#define SQUARE(name, n)                       \
#name " " #n, #name, &gi_##name##_kernel, \
        &(const struct gi_window){ .size = { n, n }, .repeat = 1 }, .inputs = 1

#define MEDIAN(n)                              \
    "median " #n, "median", &gi_median_kernel, \
        &(const struct gi_median_args){ .window = { .size = { n, n }, .repeat = 1 } }, .inputs = 1

enum { TRUNCATE = 4, LARGEST_SIGMA = 8 };

#define GAUSSIAN(label, sigma, edge)                                       \
    label, "gaussian", &gi_gaussian_kernel,                                \
        &(const struct gi_window){ .size = { 2 * TRUNCATE * (sigma) + 1,   \
                                             2 * TRUNCATE * (sigma) + 1 }, \
                                   .border = (edge),                       \
                                   .repeat = 1 },                          \
        .inputs = 2, .prepare = prepare_gaussian

/* Cases run one at a time, so one static array holds their weights. */
static void prepare_gaussian(struct gi_bench_case *bench_case)
{
    static float weights[GI_GAUSSIAN_AXES * (TRUNCATE * LARGEST_SIGMA + 1)];
    const struct gi_window *window = bench_case->args;
    double sigma = (window->size.width - 1) / (2.0 * TRUNCATE);
    gi_gaussian_weights((struct gi_pair){ sigma, sigma }, window->size, weights);
    bench_case->weights = weights;
    bench_case->weights_size = gi_gaussian_weights_size(window->size);
}

static const struct gi_convolve_args convolve_args = {
    .window = { .size = { 3, 3 }, .anchor = GI_ANCHOR_FLIPPED, .repeat = 1 }
};
static const float convolve_weights[] = { 1, 2, 1, 2, 4, 2, 1, 2, 1 };

/* 64 frames at an eighth of the width and height have as many pixels as one full frame. */
#define STACK(name, ...)                                                                          \
    "stack " name " 64", "stack", &gi_order_kernel, &(const struct gi_stack_args){ __VA_ARGS__ }, \
        .inputs = 1, .shrink = 8, .depth = 64

#define MOVE(label, op, ...) \
    label, #op, &gi_##op##_kernel, &(const struct gi_move_args){ __VA_ARGS__ }, .inputs = 1

/* A turn about the centre, by the angle in the label. */
#define WARP(label, interpolation, cosine, sine)                                      \
    "warp " label, "warp", &gi_warp_kernel,                                           \
        &(const struct gi_warp_args){ .sampling = { .filter = (interpolation),        \
                                                    .border = GI_BORDER_CONSTANT },   \
                                      .map = { cosine, -(sine), 0, sine, cosine, 0 }, \
                                      .is_centred = true },                           \
        .inputs = 1

const struct gi_bench_case gi_bench_copy = { .label = "copy", .inputs = 1 };

const struct gi_bench_case gi_bench_cases[] = {
    { "add", "add", &gi_add_kernel, .inputs = 2, .studies = STUDIES(add) },
    { BOXCAR(3) },
    { BOXCAR(5), .studies = STUDIES(boxcar5) },
    { BOXCAR(15) },
    { BOXCAR(31) },
    { BOXCAR(101) },
    { BOXCAR(255) },
    { GAUSSIAN("gaussian 2", 2, GI_BORDER_CLAMP) },
    { GAUSSIAN("gaussian 8", 8, GI_BORDER_CLAMP) },
    { GAUSSIAN("gaussian 2 symmetric", 2, GI_BORDER_SYMMETRIC) },
    { GAUSSIAN("gaussian 8 symmetric", 8, GI_BORDER_SYMMETRIC) },
    { "convolve 3", "convolve", &gi_convolve_kernel, &convolve_args, .inputs = 2,
      .weights = convolve_weights, .weights_size = { 3, 3 } },
    { SQUARE(minimum, 31) },
    { SQUARE(minimum, 101) },
    { SQUARE(deviation, 5) },
    { MEDIAN(3) },
    { MEDIAN(5) },
    { MEDIAN(15), .shrink = 4 },
    { SQUARE(gradient, 3) },
    { STACK("median", .method = GI_STACK_MEDIAN) },
    { STACK("sigma_clip", .method = GI_STACK_SIGMA_CLIP, .sigma = 3, .iterations = 5) },
    { "resize half", "resize", &gi_resize_kernel, &(const struct gi_resize_args){ .scale = 0.5 },
      .inputs = 1 },
    { "shift", "shift", &gi_shift_kernel, &(const struct gi_shift_args){ .dx = 2.5, .dy = -1.25 },
      .inputs = 1 },
    { WARP("linear 1", GI_FILTER_LINEAR, 0.9998477, 0.0174524) },
    { WARP("linear 30", GI_FILTER_LINEAR, 0.8660254, 0.5) },
    { WARP("cubic 1", GI_FILTER_CUBIC, 0.9998477, 0.0174524) },
    { WARP("cubic 30", GI_FILTER_CUBIC, 0.8660254, 0.5) },
    { MOVE("flip x", flip, .mirror_x = true) },
    { MOVE("flip y", flip, .mirror_y = true) },
    { MOVE("transpose", transpose, 0) },
    { "bin 2", "bin", &gi_bin_kernel, &(const struct gi_bin_args){ .size = { 2, 2 } }, .inputs = 1,
      .least_side = 2 },
    { 0 },
};

bool gi_bench_case_matches(const struct gi_bench_case *bench_case, const char *op)
{
    return !op || strcasecmp(bench_case->op, op) == 0;
}

/* The `deconvolve` step. */
#include "kernels/deconvolve/deconvolve.h"

#include "kernels/window/window.h"

enum { MAX_SIGMA = 100, MAX_ITERATIONS = 100000 };

struct deconvolve_keys {
    struct gi_operand psf;
    struct gi_triple sigma;
    int iterations, border;
    const char *over; /* NULL for frames */
};

static struct gi_problem check(const void *args)
{
    const struct deconvolve_keys *keys = args;
    if (!keys->psf.kind && !keys->sigma.count)
        return (struct gi_problem){ NULL, "deconvolve needs psf or sigma" };
    if (keys->psf.kind && keys->sigma.count)
        return (struct gi_problem){ "sigma", "deconvolve takes psf or sigma, not both" };
    if (keys->sigma.count == 3 && !keys->over)
        return (struct gi_problem){ "sigma", "three sigmas are for a volume: add over = z" };
    if (keys->sigma.count == 2 && keys->over)
        return (struct gi_problem){ "sigma", "a volume needs a sigma for each axis: SXxSYxSZ" };
    return (struct gi_problem){ 0 };
}

static gi_value lower(const void *step_args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    (void)in_count;
    const struct deconvolve_keys *keys = step_args;
    const double *sigma = keys->sigma.values;
    struct gi_deconvolve_args *args = builder->own(builder, sizeof *args);
    *args = (struct gi_deconvolve_args){ { sigma[0], sigma[1], keys->over ? sigma[2] : 0 },
                                         keys->iterations,
                                         keys->border };
    gi_value inputs[] = { in[0], builder->operand(builder, keys->psf) };
    return builder->frame_op(
        builder, keys->over ? &gi_deconvolve_volume_op : &gi_deconvolve_frame_op, args, inputs,
        keys->psf.kind ? 2 : 1, (struct gi_grouping){ .over = keys->over });
}

static const struct gi_param params[] = {
    { .name = "psf",
      .type = GI_PARAM_IMAGE,
      .offset = offsetof(struct deconvolve_keys, psf),
      .is_main = true,
      .help = "the point spread function: a frame, or for volumes a series of its slices" },
    { .name = "sigma",
      .type = GI_PARAM_TRIPLE,
      .offset = offsetof(struct deconvolve_keys, sigma),
      .max = MAX_SIGMA,
      .is_main = true,
      .help = "instead of psf: a Gaussian's standard deviation in pixels and slices" },
    { .name = "iterations",
      .type = GI_PARAM_INT,
      .offset = offsetof(struct deconvolve_keys, iterations),
      .min = 1,
      .max = MAX_ITERATIONS,
      .default_value = "20",
      .help = "more rounds give more detail, and more noise" },
    { .name = "border",
      .type = GI_PARAM_CHOICE,
      .offset = offsetof(struct deconvolve_keys, border),
      .choices = gi_padding_names,
      .refusals = gi_border_refusals,
      .default_value = "symmetric",
      .help = "what lies outside the frame or volume; constant is 0" },
    { .name = "over",
      .type = GI_PARAM_NAME,
      .offset = offsetof(struct deconvolve_keys, over),
      .choices = (const char *const[]){ "all", "file", "z", "t", NULL },
      .names_fields = true,
      .help = "makes volumes of the whole series, each file, or the frames that differ only in "
              "this key" },
    { 0 },
};

const struct gi_op gi_op_deconvolve = {
    .name = "deconvolve",
    .summary = "Richardson-Lucy deconvolution of frames or volumes.",
    .example = "[deconvolve]\nsigma = 1.5\niterations = 10\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct deconvolve_keys),
    .check = check,
    .lower = lower,
};

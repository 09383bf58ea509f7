/* The FFT against the definition of the transform, and the vector and CUDA paths of the FFT, of
 * convolution by FFT and of deconvolution against their references. An argument such as "*gpu*"
 * picks tests. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "core/base/memory.h"
#include "kernels/deconvolve/deconvolve.h"
#include "kernels/fft/convolve_fft.h"
#include "kernels/fft/fft.h"
#include "tests/c/support/frame_trial_check.h"

struct transform_args {
    struct gi_extent least; /* of the plan */
    bool returns;           /* the result is the inverse, not the spectrum */
};

struct transform_work {
    struct gi_fft fft;
    struct gi_volume spectrum;
};

static const char *transform_shape(const void *op_args, const struct gi_frame_shapes *shapes,
                                   struct gi_shape *out)
{
    const struct transform_args *args = op_args;
    struct gi_extent size = gi_fft_padded(args->least);
    if (!args->returns) /* its slices go into the channels */
        *out =
            (struct gi_shape){ size.width + 2, size.height, GI_MAX(size.depth, shapes->depth[0]) };
    return NULL;
}

static void prepare_transform(const void *args, const struct gi_frame_shapes *shapes,
                              struct gi_scratch *scratch, void *op_work)
{
    struct transform_work *work = op_work;
    work->fft = gi_fft_prepare(scratch, ((const struct transform_args *)args)->least);
    work->spectrum =
        gi_fft_spectra(scratch, &work->fft, GI_MAX(work->fft.size.depth, shapes->depth[0]));
}

static void transform(struct gi_frame_call *call)
{
    const struct transform_work *work = call->work;
    int depth = call->shapes.depth[0];
    gi_fft_begin(call, &work->fft);
    gi_fft_forward(call, &work->fft, work->spectrum, gi_volume_of_frames(call->in[0], depth, 0));
    if (((const struct transform_args *)call->args)->returns) {
        gi_fft_inverse(call, &work->fft, gi_volume_of_frames(call->out, depth, 0), work->spectrum);
        return;
    }
    for (int z = 0; z < work->spectrum.depth; z++)
        call->copy(call, gi_image_plane(call->out, z), gi_volume_slice(work->spectrum, z),
                   (size_t)call->out->plane.width * sizeof(float));
}

#define TRANSFORM                                                         \
    .shape = transform_shape, .work_size = sizeof(struct transform_work), \
    .prepare = prepare_transform, .run = transform

static const struct gi_frame_op forward_op = { "fft", GI_GROUP_TO_ONE, TRANSFORM };
static const struct gi_frame_op round_trip_op = { "fft and back", GI_GROUP_TO_EACH, TRANSFORM };

static size_t count_of(struct gi_extent size)
{
    return (size_t)gi_extent_samples(size);
}

static struct gi_host_frames frames_of(struct gi_extent size, const float *samples)
{
    return (struct gi_host_frames){ { size.width, size.height, 1 }, size.depth, samples };
}

/* From 0 to 1. */
static float *uniform_samples(struct random *random, struct gi_extent size)
{
    float *samples = GI_NEW(float, count_of(size));
    for (size_t i = 0; i < count_of(size); i++)
        samples[i] = (float)random_int(random, 0, 1 << 24) * 0x1p-24f;
    return samples;
}

static double complex turns(int frequency, int position, int length)
{
    return cexp(-2 * M_PI * I * (double)((int64_t)frequency * position % length) / length);
}

/* One frequency, by the definition. */
static double complex fourier_sum(const float *samples, struct gi_extent size,
                                  struct gi_extent padded, int across, int down, int deep)
{
    double complex sum = 0, step = turns(across, 1, padded.width);
    for (int z = 0; z < size.depth; z++) {
        for (int y = 0; y < size.height; y++) {
            double complex factor = turns(down, y, padded.height) * turns(deep, z, padded.depth);
            for (int x = 0; x < size.width; x++, factor *= step)
                sum += *samples++ * factor;
        }
    }
    return sum;
}

/* With `is_batch`, each slice is transformed by itself. */
static void check_transform(void **state, struct random *random, struct gi_extent size,
                            bool is_batch)
{
    float *samples = uniform_samples(random, size);
    for (size_t i = 0; i < count_of(size); i++)
        samples[i] -= 0.5f;
    struct transform_args args = { { size.width, size.height, is_batch ? 1 : size.depth }, false };
    struct gi_frame_task task = { &forward_op, &args, { frames_of(size, samples) } };
    struct gi_extent padded = gi_fft_padded(args.least);
    size_t bytes = 0;
    float *spectrum =
        frame_trial_check(state, &task, &bytes, "%dx%dx%d", size.width, size.height, size.depth);

    /* A frequency's magnitude is about 0.3 sqrt(samples). */
    for (int i = 0; i < 12; i++) {
        int across = i < 2 ? i * padded.width / 2 : random_int(random, 0, padded.width / 2);
        int down = random_int(random, 0, padded.height - 1);
        int slice = random_int(random, 0, (is_batch ? size.depth : padded.depth) - 1);
        double complex expected =
            fourier_sum(samples + (is_batch ? slice * count_of(args.least) : 0), args.least, padded,
                        across, down, slice);
        const float *got = spectrum + (size_t)(slice * padded.height + down) * (padded.width + 2) +
                           (size_t)2 * across;
        assert_true(cabs(got[0] + I * got[1] - expected) <
                    3e-7 * sqrt(gi_extent_samples(args.least)));
    }

    args.returns = true;
    task.op = &round_trip_op;
    float *back =
        frame_trial_check(state, &task, &bytes, "%dx%dx%d", size.width, size.height, size.depth);
    for (size_t i = 0; i < count_of(size); i++)
        assert_true(fabsf(back[i] - samples[i]) < 5e-7f);
    free(back);
    free(spectrum);
    free(samples);
}

static struct gi_extent random_extent(struct random *random, int side, int depth)
{
    int width = random_int(random, 1, side), height = random_int(random, 1, side);
    return (struct gi_extent){ width, height, random_int(random, 1, depth) };
}

static void every_short_length_on_every_axis(void **state)
{
    skip_without_queues(*state);
    struct random random = { 1 };
    for (int length = 1; length <= 135; length++) {
        if (length > 6 && gi_fft_padded((struct gi_extent){ 1, length, 1 }).height != length)
            continue;
        check_transform(state, &random, (struct gi_extent){ GI_FFT_WIDTH_UNIT * length, 3, 1 },
                        false);
        check_transform(state, &random, (struct gi_extent){ 5, length, 1 }, false);
        check_transform(state, &random, (struct gi_extent){ 3, 2, length }, false);
    }
}

static void padded_frames_volumes_and_batches(void **state)
{
    skip_without_queues(*state);
    struct random random = { 2 };
    for (int i = 0; i < trial_count(24); i++)
        check_transform(state, &random, random_extent(&random, i % 3 ? 40 : 150, i % 3 ? 12 : 1),
                        i % 3 == 2);
}

/* On a GPU these have four, two or one line in shared memory, or do not fit it. */
static void long_lines(void **state)
{
    skip_without_queues(*state);
    static const struct gi_extent sizes[] = { { 4096, 7, 1 },  { 7000, 7, 1 }, { 16384, 2, 1 },
                                              { 16385, 7, 1 }, { 3, 1024, 1 }, { 3, 2048, 1 },
                                              { 3, 2160, 1 },  { 3, 8192, 1 }, { 260, 8193, 1 } };
    struct random random = { 3 };
    bool on_gpu = !((const struct queues *)*state)->queue[0]->on_host;
    for (size_t i = 0; i < GI_COUNT(sizes); i++) {
        struct gi_extent size = sizes[i];
        if (!on_gpu && size.height > size.width) /* only a GPU needs more lines than blocks */
            size.width = 3;
        check_transform(state, &random, size, false);
    }
}

/* Mostly small; sometimes with several tiles across or down. */
static struct gi_extent random_image(struct random *random, int trial, int depth)
{
    struct gi_extent size = random_extent(random, trial % 2 ? 5 : 40, depth);
    if (trial % 8 == 2)
        size.width += 520;
    if (trial % 8 == 3)
        size.height += 520;
    return size;
}

static void convolution(void **state)
{
    skip_without_queues(*state);
    static const float fills[] = { 0, 0.1f, -7, 1e30f, NAN };
    struct random random = { 4 };
    for (int i = 0; i < trial_count(60); i++) {
        struct gi_extent size = i ? random_image(&random, i, 1) : (struct gi_extent){ 523, 530, 1 };
        struct gi_extent kernel = random_extent(&random, 20, 1);
        struct gi_convolve_fft_args args = { .border = i % (GI_BORDER_CONSTANT + 1) };
        if (args.border == GI_BORDER_CONSTANT)
            args.fill = fills[random_int(&random, 0, GI_COUNT(fills) - 1)];
        float *samples = GI_NEW(float, count_of(size)), *weights = uniform_samples(&random, kernel);
        random_samples(&random, samples, count_of(size), false, (int)count_of(kernel));
        struct gi_frame_task task = { &gi_convolve_fft_op,
                                      &args,
                                      { frames_of(size, samples), frames_of(kernel, weights) } };
        size_t bytes = 0;
        free(frame_trial_check(state, &task, &bytes, "trial %d", i));
        free(weights);
        free(samples);
    }
}

static void deconvolution(void **state)
{
    skip_without_queues(*state);
    struct random random = { 5 };
    for (int i = 0; i < trial_count(48); i++) {
        int depth = i % 3 ? 5 : 1;
        struct gi_extent size = random_image(&random, i, depth);
        struct gi_extent kernel = random_extent(&random, 7, depth);
        struct gi_deconvolve_args args = { { 0.8, 0.5, depth > 1 ? 0.4 : 0 },
                                           2,
                                           i % (GI_BORDER_CONSTANT + 1) };
        float *samples = GI_NEW(float, count_of(size)), *psf = uniform_samples(&random, kernel);
        random_samples(&random, samples, count_of(size), false, (int)count_of(kernel));
        psf[0] = count_of(kernel) > 4 && i % 4 == 0 ? -0.1f : 1;
        struct gi_frame_task task = { depth > 1 ? &gi_deconvolve_volume_op
                                                : &gi_deconvolve_frame_op,
                                      &args,
                                      { frames_of(size, samples) } };
        if (i % 7)
            task.in[1] = frames_of(kernel, psf);
        size_t bytes = 0;
        free(frame_trial_check(state, &task, &bytes, "trial %d", i));
        free(psf);
        free(samples);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TESTS(every_short_length_on_every_axis),
        TRIAL_TESTS(padded_frames_volumes_and_batches),
        TRIAL_TESTS(long_lines),
        TRIAL_TESTS(convolution),
        TRIAL_TESTS(deconvolution),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

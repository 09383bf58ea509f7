#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "kernels/deconvolve/deconvolve.h"
#include "kernels/fft/convolver.h"
#include "kernels/gaussian/gaussian.h"

enum { AXES = 3, TRUNCATE = 4 /* the default of `gaussian` */ };

struct work {
    struct gi_convolver convolver;
    struct gi_volume ratios;
    float *bells; /* a Gaussian's weights from its centre outwards: two rows for each axis */
};

/* One channel on its way. */
struct channel {
    struct gi_frame_call *call;
    struct gi_volume measured, estimate;
    struct gi_fft_finish finish; /* less its ending */
};

static bool has_psf(const struct gi_frame_shapes *shapes)
{
    return shapes->in_count > 1;
}

static int gaussian_side(double sigma)
{
    return gi_gaussian_window_size((struct gi_pair){ sigma, 0 }, TRUNCATE).width;
}

static struct gi_extent extent_of(const struct gi_frame_shapes *shapes, int input)
{
    return (struct gi_extent){ shapes->in[input].width, shapes->in[input].height,
                               shapes->depth[input] };
}

static const char *shape(const void *args, const struct gi_frame_shapes *shapes,
                         struct gi_shape *out)
{
    (void)args;
    if (has_psf(shapes) && shapes->in[1].channels > 1 && shapes->in[1].channels != out->channels)
        return "the PSF must have one channel, or as many as the image";
    return NULL;
}

static int bell_length(struct gi_extent kernel)
{
    return GI_MAX(GI_MAX(kernel.width, kernel.height), kernel.depth);
}

static void prepare(const void *op_args, const struct gi_frame_shapes *shapes,
                    struct gi_scratch *scratch, void *op_work)
{
    const double *sigma = ((const struct gi_deconvolve_args *)op_args)->sigma;
    struct work *work = op_work;
    struct gi_extent kernel =
        has_psf(shapes) ? extent_of(shapes, 1)
                        : (struct gi_extent){ gaussian_side(sigma[0]), gaussian_side(sigma[1]),
                                              gaussian_side(sigma[2]) };
    work->convolver = gi_convolver_prepare(scratch, extent_of(shapes, 0), kernel);
    work->ratios = gi_scratch_volume(scratch, extent_of(shapes, 0));
    work->bells = scratch->host(scratch, sizeof(float) * AXES * GI_GAUSSIAN_AXES *
                                             (size_t)bell_length(kernel));
}

static void make_gaussian(const double *sigma, const struct work *work)
{
    struct gi_extent kernel = work->convolver.kernel;
    const float *bells[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        float *bell = work->bells + (size_t)axis * GI_GAUSSIAN_AXES * bell_length(kernel);
        gi_gaussian_weights((struct gi_pair){ sigma[axis], 0 },
                            (struct gi_size){ gaussian_side(sigma[axis]), 1 }, bell);
        bells[axis] = bell;
    }
    float *weight = work->convolver.weights;
    for (int z = 0; z < kernel.depth; z++)
        for (int y = 0; y < kernel.height; y++)
            for (int x = 0; x < kernel.width; x++)
                *weight++ = (float)((double)bells[0][abs(x - kernel.width / 2)] *
                                    bells[1][abs(y - kernel.height / 2)] *
                                    bells[2][abs(z - kernel.depth / 2)]);
}

/* Scales the weights to sum to 1. Returns NULL, or why they are no PSF. */
static const char *normalize(const struct gi_convolver *convolver, bool *has_negatives)
{
    size_t count = (size_t)gi_extent_samples(convolver->kernel);
    double sum = 0, magnitudes = 0;
    for (size_t i = 0; i < count; i++) {
        sum += convolver->weights[i];
        magnitudes += fabsf(convolver->weights[i]);
    }
    if (!isfinite(sum))
        return "its PSF has a NaN or Inf";
    if (fabs(sum) <= magnitudes * FLT_EPSILON)
        return "its PSF sums to 0, so it cannot be scaled to sum to 1";
    for (size_t i = 0; i < count; i++) {
        convolver->weights[i] = (float)(convolver->weights[i] / sum);
        *has_negatives |= convolver->weights[i] < 0;
    }
    return NULL;
}

static void take_measured(const struct channel *channel, struct gi_volume to, bool only_holes)
{
    for (int z = 0; z < to.depth; z++) {
        struct gi_call slice = { .args = &(struct gi_measured_args){ only_holes },
                                 .in = { gi_volume_slice(channel->measured, z) },
                                 .in_count = 1,
                                 .out = gi_volume_slice(to, z) };
        channel->call->launch(channel->call, &gi_measured_kernel, &slice);
    }
}

static void filter(const struct channel *channel, enum gi_fft_direction direction,
                   struct gi_fft_source source, enum gi_fft_ending ending, struct gi_volume to)
{
    struct gi_frame_call *call = channel->call;
    struct gi_fft_target target = { .image = to,
                                    .finish = channel->finish,
                                    .measured = channel->measured };
    target.finish.ending = ending;
    if (ending == GI_FFT_STORE)
        target.finish.second_scale = 1;
    source.border = ((const struct gi_deconvolve_args *)call->args)->border;
    gi_convolver_run(call, &((const struct work *)call->work)->convolver, direction, source,
                     target);
}

static void estimate(const struct channel *channel, bool has_holes)
{
    struct gi_frame_call *call = channel->call;
    struct gi_volume ratios = ((const struct work *)call->work)->ratios;
    float scale = channel->finish.second_scale;

    take_measured(channel, has_holes ? ratios : channel->estimate, false);
    if (has_holes) {
        filter(channel, GI_FFT_CONVOLVE, (struct gi_fft_source){ .image = ratios, .hole = 1 },
               GI_FFT_STORE, channel->estimate);
        filter(channel, GI_FFT_CONVOLVE, (struct gi_fft_source){ .image = ratios, .scale = scale },
               GI_FFT_MEND, channel->estimate);
    }
    for (int i = 0; i < ((const struct gi_deconvolve_args *)call->args)->iterations; i++) {
        filter(channel, GI_FFT_CONVOLVE,
               (struct gi_fft_source){ .image = channel->estimate, .scale = scale }, GI_FFT_RATIO,
               ratios);
        filter(channel, GI_FFT_CORRELATE, (struct gi_fft_source){ .image = ratios, .scale = 1 },
               GI_FFT_MULTIPLY, channel->estimate);
        if (!call->wait(call))
            return;
    }
    if (has_holes)
        take_measured(channel, channel->estimate, true);
}

static void deconvolve_channel(struct gi_frame_call *call, int index)
{
    const struct work *work = call->work;
    int depth = call->shapes.depth[0];
    struct channel channel = { .call = call,
                               .measured = gi_volume_of_frames(call->in[0], depth, index),
                               .estimate = gi_volume_of_frames(call->out, depth, index) };
    struct gi_peak peak;
    if (has_psf(&call->shapes))
        gi_convolver_download(call, &work->convolver, call->in[1], index);
    if (!gi_convolver_peak(call, &work->convolver, channel.measured, 0, &peak))
        return;
    if (!has_psf(&call->shapes))
        make_gaussian(((const struct gi_deconvolve_args *)call->args)->sigma, work);

    bool has_negatives = false;
    const char *fault = normalize(&work->convolver, &has_negatives);
    if (fault) {
        call->fail(call, fault);
        return;
    }
    gi_convolver_set_kernel(call, &work->convolver, 1);
    channel.finish.second_scale = gi_unit_scale(peak.magnitude);
    channel.finish.least = has_negatives ? -INFINITY : 0;
    estimate(&channel, peak.has_holes);
}

static void run(struct gi_frame_call *call)
{
    gi_fft_begin(call, &((const struct work *)call->work)->convolver.fft);
    for (int channel = 0; channel < call->out->channels; channel++)
        deconvolve_channel(call, channel);
}

static double frame_cost(const void *args)
{
    return 6.0 * ((const struct gi_deconvolve_args *)args)->iterations;
}

static double volume_cost(const void *args)
{
    return 2 * frame_cost(args);
}

#define DECONVOLUTION                                               \
    .name = "deconvolve", .shape = shape, .keeps_units = gi_always, \
    .work_size = sizeof(struct work), .prepare = prepare, .run = run

const struct gi_frame_op gi_deconvolve_frame_op = {
    DECONVOLUTION,
    .cost = frame_cost,
    .slices_warning = "psf is a stack, but each frame is deconvolved by itself with one page of "
                      "it; for volumes, add over = z or over = file",
};

const struct gi_frame_op gi_deconvolve_volume_op = {
    DECONVOLUTION,
    .cost = volume_cost,
    .use = GI_GROUP_TO_EACH,
    .whole_inputs = 1 << 1,
};

#include "kernels/fft/convolve_fft.h"

#include <math.h>

#include "kernels/fft/convolver.h"
#include "kernels/geometry/move.h"

/* A count of holes under this many weights comes out of the FFT far less than a half off. */
enum { MAX_COUNTED_WEIGHTS = 1 << 17 };

static void prepare(const void *args, const struct gi_frame_shapes *shapes,
                    struct gi_scratch *scratch, void *work)
{
    (void)args;
    const struct gi_shape *frame = &shapes->in[0], *kernel = &shapes->in[1];
    *(struct gi_convolver *)work =
        gi_convolver_prepare(scratch, (struct gi_extent){ frame->width, frame->height, 1 },
                             (struct gi_extent){ kernel->width, kernel->height, 1 });
}

/* Makes NaN of each result that has a NaN or Inf under a weight other than 0, by counting those. */
static void mark_holes(struct gi_frame_call *call, struct gi_fft_source source,
                       struct gi_volume out)
{
    const struct gi_convolver *convolver = call->work;
    int count = convolver->kernel.width * convolver->kernel.height;
    source.scale = 0;
    source.hole = 1;
    for (int first = 0; first < count; first += MAX_COUNTED_WEIGHTS) {
        gi_convolver_download(call, convolver, call->in[1], 0);
        if (!call->wait(call))
            return;
        for (int i = 0; i < count; i++)
            convolver->weights[i] =
                i >= first && i - first < MAX_COUNTED_WEIGHTS && convolver->weights[i] != 0;
        gi_convolver_set_kernel(call, convolver, 1);
        gi_convolver_run(call, convolver, GI_FFT_CONVOLVE, source,
                         (struct gi_fft_target){ .image = out, .finish.ending = GI_FFT_MARK });
    }
}

/* NaN if any weight is NaN or Inf. */
static float greatest_weight(const struct gi_convolver *convolver)
{
    float greatest = 0;
    for (int i = 0; i < convolver->kernel.width * convolver->kernel.height; i++) {
        if (!isfinite(convolver->weights[i]))
            return gi_nan();
        greatest = GI_MAX(greatest, fabsf(convolver->weights[i]));
    }
    return greatest;
}

static void convolve_channel(struct gi_frame_call *call, int channel)
{
    const struct gi_convolve_fft_args *args = call->args;
    const struct gi_convolver *convolver = call->work;
    struct gi_fft_source source = { .image = gi_volume_of(gi_image_plane(call->in[0], channel)),
                                    .border = args->border,
                                    .fill = args->fill };
    struct gi_volume out = gi_volume_of(gi_image_plane(call->out, channel));

    struct gi_peak peak;
    gi_convolver_download(call, convolver, call->in[1], 0);
    if (!gi_convolver_peak(call, convolver, source.image, -INFINITY, &peak))
        return;
    if (isfinite(source.fill))
        peak.magnitude = GI_MAX(peak.magnitude, fabsf(source.fill));
    source.scale = gi_unit_scale(peak.magnitude);

    /* Together the two scales may be beyond float32, though the result is not. */
    float weight = greatest_weight(convolver), kernel_scale = gi_unit_scale(weight);
    double restoring = 1 / ((double)source.scale * kernel_scale);
    float second_scale = (float)fmin(fmax(restoring, 0x1p-126), 0x1p126);
    gi_convolver_set_kernel(call, convolver, (float)(kernel_scale * restoring / second_scale));
    struct gi_fft_finish finish = { .ending = GI_FFT_STORE,
                                    .second_scale = isnan(weight) ? weight : second_scale };
    gi_convolver_run(call, convolver, GI_FFT_CONVOLVE, source,
                     (struct gi_fft_target){ .image = out, .finish = finish });
    if (peak.has_holes || !isfinite(source.fill))
        mark_holes(call, source, out);
}

static void run(struct gi_frame_call *call)
{
    gi_fft_begin(call, &((const struct gi_convolver *)call->work)->fft);
    for (int channel = 0; channel < call->out->channels; channel++)
        convolve_channel(call, channel);
}

static bool fft_keeps_units(const void *args)
{
    return ((const struct gi_convolve_fft_args *)args)->keeps_units;
}

static double cost(const void *args)
{
    (void)args;
    return 4;
}

const struct gi_frame_op gi_convolve_fft_op = {
    .name = "convolve by fft",
    .keeps_units = fft_keeps_units,
    .cost = cost,
    .work_size = sizeof(struct gi_convolver),
    .prepare = prepare,
    .run = run,
};

/* For border = valid, a crop keeps the results whose windows lie inside the frame. */
struct trim_args {
    struct gi_move_args crop; /* only its corner is used */
    struct gi_window window;
};

static const char *trimmed_size(const void *args, struct gi_size in, struct gi_size *out)
{
    return gi_window_size(&((const struct trim_args *)args)->window, in, out);
}

static struct gi_affine trimmed_to_input(const void *args, struct gi_size in)
{
    return gi_window_to_input(&((const struct trim_args *)args)->window, in);
}

static struct gi_rows trimmed_rows(const void *args, struct gi_size in, struct gi_rows out)
{
    (void)in;
    return (struct gi_rows){ out.first + ((const struct trim_args *)args)->crop.y, out.count };
}

static const struct gi_kernel trim_kernel = {
    .name = "trim",
    .size = trimmed_size,
    .to_input = trimmed_to_input,
    .keeps_units = gi_always,
    .rows = trimmed_rows,
    .cpu = GI_CPU_PATHS(gi_move),
    .cuda = GI_CUDA_PATH(gi_move),
};

gi_value gi_convolve_fft_lower(const struct gi_window *window, bool keeps_units, gi_value in,
                               gi_value weights, struct gi_builder *builder)
{
    bool trims = window->border == GI_BORDER_VALID;
    struct gi_convolve_fft_args *args = builder->own(builder, sizeof *args);
    *args = (struct gi_convolve_fft_args){ trims ? GI_BORDER_CLAMP : window->border,
                                           (float)window->fill, keeps_units };
    struct trim_args *trim = builder->own(builder, sizeof *trim);
    *trim = (struct trim_args){ { .x = gi_window_anchor(window, window->size.width),
                                  .y = gi_window_anchor(window, window->size.height) },
                                *window };
    for (int i = 0; i < window->repeat; i++) {
        in = builder->frame_op(builder, &gi_convolve_fft_op, args, (gi_value[]){ in, weights }, 2,
                               (struct gi_grouping){ 0 });
        if (trims)
            in = builder->map(builder, &trim_kernel, trim, &in, 1);
    }
    return in;
}

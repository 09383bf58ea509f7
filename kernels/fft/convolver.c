#include "kernels/fft/convolver.h"

#include <math.h>

enum {
    /* Saved results depend on these three. */
    FRAME_TILE_SIDE = 320, /* it fits a core's second-level cache, with the kernel's spectrum */
    VOLUME_TILE_SIDE = 512,
    KERNELS_IN_TILE = 5, /* a tile grows with a large kernel, so that the overlap stays small */

    BATCH_BYTES = 32 << 20, /* fills a GPU, and fits its cache */
    PEAK_PARTS = 256,
};

/* The side of the fewest tiles of one size that cover a length, with their overlap. */
static int least_tile_side(int length, int kernel, int side)
{
    int overlap = kernel - 1;
    int tiles = GI_DIV_UP(length, GI_MAX(side, KERNELS_IN_TILE * overlap) - overlap);
    return GI_DIV_UP(length, tiles) + overlap;
}

struct gi_convolver gi_convolver_prepare(struct gi_scratch *scratch, struct gi_extent image,
                                         struct gi_extent kernel)
{
    int side = kernel.depth == 1 ? FRAME_TILE_SIDE : VOLUME_TILE_SIDE;
    struct gi_extent tile = { least_tile_side(image.width, kernel.width, side),
                              least_tile_side(image.height, kernel.height, side),
                              kernel.depth == 1 ? 1 : image.depth + kernel.depth - 1 };
    struct gi_convolver convolver = { .fft = gi_fft_prepare(scratch, tile), .kernel = kernel };
    tile = convolver.fft.size;
    struct gi_size step = { GI_MIN(tile.width - kernel.width + 1, image.width),
                            GI_MIN(tile.height - kernel.height + 1, image.height) };
    convolver.step = step;
    convolver.tiles = GI_DIV_UP(image.width, step.width) * GI_DIV_UP(image.height, step.height);

    double tile_bytes = (double)tile.width * tile.height * image.depth * sizeof(float);
    int batch = GI_MIN(convolver.tiles, (int)fmax(BATCH_BYTES / tile_bytes, 1));
    convolver.tiles_at_once = scratch->on_device || scratch->threads > 1 ? batch : 1;
    convolver.spectrum =
        gi_fft_spectra(scratch, &convolver.fft, convolver.tiles_at_once * image.depth);
    convolver.filter = gi_fft_spectrum(scratch, &convolver.fft);

    convolver.weights = scratch->host(scratch, (size_t)gi_extent_samples(kernel) * sizeof(float));
    convolver.uploaded = scratch->plane(
        scratch, (struct gi_size){ kernel.width, kernel.height * kernel.depth }, sizeof(float));
    convolver.peaks =
        scratch->plane(scratch, (struct gi_size){ 1, PEAK_PARTS }, sizeof(struct gi_peak));
    convolver.downloaded_peaks = scratch->host(scratch, PEAK_PARTS * sizeof(struct gi_peak));
    return convolver;
}

void gi_convolver_download(struct gi_frame_call *call, const struct gi_convolver *convolver,
                           const struct gi_image *slices, int channel)
{
    struct gi_extent kernel = convolver->kernel;
    for (int z = 0; z < kernel.depth; z++)
        call->download(call, convolver->weights + (size_t)z * kernel.width * kernel.height,
                       gi_image_plane(&slices[z], channel), kernel.width * sizeof(float));
}

bool gi_convolver_peak(struct gi_frame_call *call, const struct gi_convolver *convolver,
                       struct gi_volume image, float least, struct gi_peak *peak)
{
    struct gi_peak_args args = { image.depth, image.slice_stride, least };
    struct gi_call search = {
        .args = &args, .in = { image.plane }, .in_count = 1, .out = convolver->peaks
    };
    call->launch(call, &gi_peak_kernel, &search);
    call->download(call, convolver->downloaded_peaks, convolver->peaks, sizeof *peak);
    if (!call->wait(call))
        return false;
    *peak = (struct gi_peak){ 0 };
    for (int i = 0; i < PEAK_PARTS; i++) {
        peak->magnitude = GI_MAX(peak->magnitude, convolver->downloaded_peaks[i].magnitude);
        peak->has_holes |= convolver->downloaded_peaks[i].has_holes;
    }
    return true;
}

void gi_convolver_set_kernel(struct gi_frame_call *call, const struct gi_convolver *convolver,
                             float scale)
{
    struct gi_extent kernel = convolver->kernel;
    struct gi_plane slice = convolver->uploaded;
    call->upload(call, slice, convolver->weights, kernel.width * sizeof(float));
    slice.height = slice.rows.count = kernel.height;

    struct gi_fft_batch batch = {
        call, &convolver->fft, convolver->filter, { kernel.width, kernel.height }, { 0, 1 }
    };
    struct gi_fft_source source = {
        .image = { slice, slice.pitch * (size_t)kernel.height, kernel.depth },
        .border = GI_BORDER_CONSTANT,
        .scale = scale,
    };
    gi_fft_enter(&batch, &source);
    gi_fft_turn(&batch, GI_FFT_FORWARD, &source, NULL, NULL);
}

/* The kernel lies at the start of its transform. So a convolution's first whole window ends where
 * the kernel does, and a correlation's starts at 0. */
void gi_convolver_run(struct gi_frame_call *call, const struct gi_convolver *convolver,
                      enum gi_fft_direction direction, struct gi_fft_source source,
                      struct gi_fft_target target)
{
    struct gi_extent kernel = convolver->kernel;
    int flips = direction == GI_FFT_CONVOLVE;
    source.lead = (struct gi_extent){ (kernel.width - flips) / 2, (kernel.height - flips) / 2,
                                      (kernel.depth - flips) / 2 };
    target.skip = (struct gi_extent){ flips * (kernel.width - 1), flips * (kernel.height - 1),
                                      flips * (kernel.depth - 1) };
    target.finish.scale = (float)(1 / gi_extent_samples(convolver->fft.size));

    int at_once = call->on_device || call->threads > 1 ? convolver->tiles_at_once : 1;
    for (int first = 0; first < convolver->tiles; first += at_once) {
        struct gi_fft_batch batch = { call,
                                      &convolver->fft,
                                      convolver->spectrum,
                                      convolver->step,
                                      { first, GI_MIN(at_once, convolver->tiles - first) } };
        gi_fft_enter(&batch, &source);
        gi_fft_turn(&batch, direction, &source, &convolver->filter, &target);
        gi_fft_leave(&batch, &target);
    }
}

float gi_unit_scale(float magnitude)
{
    int exponent = 0;
    frexpf(magnitude, &exponent);
    return ldexpf(1, GI_MAX(GI_MIN(1 - exponent, 126), -126));
}

#include "kernels/fft/fft.h"

#include "kernels/fft/launches.h"

/* The least length with two stages, above which every length has as many. */
enum { MIN_LENGTH = 6 };

static int remove_factor(int *length, int factor)
{
    int count = 0;
    for (; *length % factor == 0; count++)
        *length /= factor;
    return count;
}

static int smooth_length(int least)
{
    for (int length = least;; length++) {
        int rest = length;
        remove_factor(&rest, 2);
        remove_factor(&rest, 3);
        remove_factor(&rest, 5);
        if (rest == 1)
            return length;
    }
}

struct gi_extent gi_fft_padded(struct gi_extent least)
{
    return (struct gi_extent){
        GI_FFT_WIDTH_UNIT * smooth_length(GI_DIV_UP(least.width, GI_FFT_WIDTH_UNIT)),
        smooth_length(GI_MAX(least.height, MIN_LENGTH)),
        least.depth == 1 ? 1 : smooth_length(GI_MAX(least.depth, MIN_LENGTH)),
    };
}

/* Saved results depend on the radices and their order. Odd ones come last, where their strides
 * spread over the banks of a GPU's shared memory. */
static struct gi_fft_stages stages_of(int length)
{
    struct gi_fft_stages stages = { .length = length };
    int twos = remove_factor(&length, 2);
    while (twos > 0) {
        int taken = twos == 4 || stages.length == 8 ? GI_MIN(twos, 2) : GI_MIN(twos, 3);
        stages.radices[stages.count++] = (unsigned char)(1 << taken);
        twos -= taken;
    }
    for (int radix = 3; radix <= 5; radix += 2)
        for (int i = remove_factor(&length, radix); i > 0; i--)
            stages.radices[stages.count++] = (unsigned char)radix;
    return stages;
}

static struct gi_fft_axis prepare_axis(struct gi_scratch *scratch, int length)
{
    struct gi_size size = { length, GI_FFT_TABLES };
    struct gi_fft_axis axis = { stages_of(length),
                                scratch->plane(scratch, size, sizeof(struct gi_complex)) };
    /* Every pass needs the same working space for a given length. */
    struct gi_fft_lines_args args = { .stages = axis.stages };
    scratch->temp(scratch, &gi_fft_lines_kernel, &args, size, 1);
    return axis;
}

struct gi_fft gi_fft_prepare(struct gi_scratch *scratch, struct gi_extent least)
{
    struct gi_fft fft = { .size = gi_fft_padded(least) };
    fft.across = prepare_axis(scratch, fft.size.width / 2);
    fft.down = prepare_axis(scratch, fft.size.height);
    if (fft.size.depth > 1)
        fft.deep = prepare_axis(scratch, fft.size.depth);
    return fft;
}

static struct gi_volume take_volume(struct gi_scratch *scratch, struct gi_extent size,
                                    int held_width, size_t sample_bytes)
{
    int rows = gi_gathered_rows(size.height);
    struct gi_plane plane =
        scratch->plane(scratch, (struct gi_size){ held_width, rows * size.depth }, sample_bytes);
    plane.width = size.width;
    plane.height = plane.rows.count = size.height;
    return (struct gi_volume){ plane, (size_t)rows * plane.pitch, size.depth };
}

struct gi_volume gi_fft_spectra(struct gi_scratch *scratch, const struct gi_fft *fft, int slices)
{
    int width = fft->size.width / 2 + 1;
    return take_volume(scratch, (struct gi_extent){ width, fft->size.height, slices },
                       GI_ROUND_UP(width, GI_FFT_STRIP), sizeof(struct gi_complex));
}

struct gi_volume gi_scratch_volume(struct gi_scratch *scratch, struct gi_extent size)
{
    return take_volume(scratch, size, size.width, sizeof(float));
}

struct gi_volume gi_fft_spectrum(struct gi_scratch *scratch, const struct gi_fft *fft)
{
    return gi_fft_spectra(scratch, fft, fft->size.depth);
}

void gi_fft_begin(struct gi_frame_call *call, const struct gi_fft *fft)
{
    const struct gi_fft_axis *axes[] = { &fft->across, &fft->down, &fft->deep };
    for (int i = 0; i < (fft->size.depth > 1 ? 3 : 2); i++)
        call->launch(call, &gi_fft_tables_kernel,
                     &(struct gi_call){ .args = &axes[i]->stages, .out = axes[i]->tables });
}

static struct gi_fft_batch one_tile(struct gi_frame_call *call, const struct gi_fft *fft,
                                    struct gi_volume spectrum, struct gi_volume image)
{
    return (struct gi_fft_batch){
        call, fft, spectrum, { image.plane.width, image.plane.height }, { 0, 1 }
    };
}

void gi_fft_forward(struct gi_frame_call *call, const struct gi_fft *fft, struct gi_volume spectrum,
                    struct gi_volume image)
{
    struct gi_fft_batch batch = one_tile(call, fft, spectrum, image);
    struct gi_fft_source source = { .image = image, .border = GI_BORDER_CONSTANT, .scale = 1 };
    gi_fft_enter(&batch, &source);
    gi_fft_turn(&batch, GI_FFT_FORWARD, &source, NULL, NULL);
}

void gi_fft_inverse(struct gi_frame_call *call, const struct gi_fft *fft, struct gi_volume image,
                    struct gi_volume spectrum)
{
    struct gi_fft_batch batch = one_tile(call, fft, spectrum, image);
    struct gi_fft_target target = {
        .image = image,
        .finish = { .ending = GI_FFT_STORE,
                    .scale = (float)(1 / gi_extent_samples(fft->size)),
                    .second_scale = 1 },
    };
    gi_fft_turn(&batch, GI_FFT_INVERSE, NULL, NULL, &target);
    gi_fft_leave(&batch, &target);
}

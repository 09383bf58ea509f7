#include "kernels/debayer/debayer.h"

static const char channel_letters[] = "RGB";
enum { CHANNELS = sizeof channel_letters - 1 };

void gi_debayer_reference(const struct gi_call *call)
{
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        float *result = gi_plane_row(out, y);
        for (int x = 0; x < out->width; x++)
            result[x] = gi_debayer_pixel(call->args, call->channel, &call->in[0], x, y);
    }
}

void gi_debayer_set_pattern(struct gi_debayer_args *args, const char *pattern)
{
    for (int site = 0; site < 4; site++)
        args->colours[site / 2][site % 2] =
            (int)(strchr(channel_letters, pattern[site]) - channel_letters);
    args->has_pattern = true;
}

/* The side of a result's pixel, in pixels of the mosaic. */
static int pixel_side(const void *args)
{
    return ((const struct gi_debayer_args *)args)->method == GI_DEBAYER_SUPERPIXEL ? 2 : 1;
}

static const char *size(const void *args, struct gi_size in, struct gi_size *out)
{
    *out = (struct gi_size){ in.width / pixel_side(args), in.height / pixel_side(args) };
    return in.width >= 2 && in.height >= 2 ? NULL : "a mosaic must be at least 2x2";
}

static struct gi_affine to_input(const void *args, struct gi_size in)
{
    (void)in;
    return (struct gi_affine){ .xx = pixel_side(args), .yy = pixel_side(args) };
}

static struct gi_rows rows(const void *args, struct gi_size in, struct gi_rows out)
{
    if (pixel_side(args) == 2)
        return (struct gi_rows){ 2 * out.first, 2 * out.count };
    int first = GI_MAX(out.first - 1, 0), end = GI_MIN(out.first + out.count + 1, in.height);
    return (struct gi_rows){ first, end - first };
}

static const char *channels(const void *args, int in, struct gi_span *out)
{
    (void)args;
    *out = (struct gi_span){ 0, CHANNELS };
    return in == CHANNELS ? NULL : "it has several channels already, but a mosaic has one";
}

static double cost(const void *args)
{
    (void)args;
    return 0.3;
}

const struct gi_kernel gi_debayer_kernel = {
    .name = "debayer",
    .size = size,
    .to_input = to_input,
    .rows = rows,
    .channels = channels,
    .cost = cost,
    .cpu = GI_CPU_PATHS(gi_debayer),
    .cuda = GI_CUDA_PATH(gi_debayer),
};

struct debayer_keys {
    int pattern, method;
    bool has_pattern;
};

static const char *const pattern_names[] = { "RGGB", "BGGR", "GRBG", "GBRG", NULL };

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    (void)in_count;
    const struct debayer_keys *keys = args;
    struct gi_debayer_args *debayer = builder->own(builder, sizeof *debayer);
    debayer->method = keys->method;
    if (keys->has_pattern)
        gi_debayer_set_pattern(debayer, pattern_names[keys->pattern]);
    return builder->map(builder, &gi_debayer_kernel, debayer, (gi_value[]){ in[0], in[0], in[0] },
                        CHANNELS);
}

static const struct gi_param params[] = {
    { .name = "pattern",
      .type = GI_PARAM_CHOICE,
      .offset = offsetof(struct debayer_keys, pattern),
      .choices = pattern_names,
      .is_main = true,
      .has_given = true,
      .given_offset = offsetof(struct debayer_keys, has_pattern),
      .help = "the colours of the first two pixels of the first two rows, as stored; by default "
              "the FITS header's" },
    { .name = "method",
      .type = GI_PARAM_CHOICE,
      .offset = offsetof(struct debayer_keys, method),
      .choices = (const char *const[]){ "bilinear", "superpixel", NULL },
      .default_value = "bilinear",
      .help = "interpolate the missing colours, or make one pixel of each 2x2 cell" },
    { 0 },
};

const struct gi_op gi_op_debayer = {
    .name = "debayer",
    .summary = "Makes an RGB frame from a colour camera's mosaic.",
    .example = "[load]\npath = frames/*.tif\n\n[debayer]\npattern = RGGB\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct debayer_keys),
    .lower = lower,
};

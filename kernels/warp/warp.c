#include "kernels/warp/warp.h"

/* Each term of a position stays below this, so that their sum and its taps fit in an int. */
#define FARTHEST 1e9

static const struct gi_sampling *sampling_of(const void *args)
{
    return &((const struct gi_warp_args *)args)->sampling;
}

/* An expanded size is rounded as SciPy's rotate rounds it. Every pixel's centre fits. */
static struct gi_size output_size(const struct gi_warp_args *args, struct gi_size in)
{
    if (args->expands) {
        double cosine = fabs(args->map.xx), sine = fabs(args->map.xy);
        return (struct gi_size){ (int)(cosine * in.width + sine * in.height + 0.5),
                                 (int)(sine * in.width + cosine * in.height + 0.5) };
    }
    return (struct gi_size){ args->size.width ? args->size.width : in.width,
                             args->size.height ? args->size.height : in.height };
}

struct gi_warp gi_warp_of(const struct gi_warp_args *args, struct gi_size in)
{
    struct gi_affine map = args->map;
    if (args->is_centred) {
        struct gi_size out = output_size(args, in);
        map =
            gi_affine_compose(map, gi_affine_shift((1 - out.width) / 2.0, (1 - out.height) / 2.0));
        map.x0 += (in.width - 1) / 2.0;
        map.y0 += (in.height - 1) / 2.0;
    }
    return (struct gi_warp){ map, args->sampling.filter, args->sampling.border,
                             (float)args->sampling.fill.number };
}

static const char *size(const void *args, struct gi_size in, struct gi_size *out)
{
    *out = output_size(args, in);
    if (out->width > GI_MAX_WIDTH || out->height > GI_MAX_HEIGHT)
        return "turned, it would be more than 500000 wide or 10000000 high";
    struct gi_affine map = gi_warp_of(args, in).map;
    double columns = out->width + GI_HOST_ALIGN; /* vectors run past the last one */
    double x = fabs(map.xx) * columns + fabs(map.xy) * out->height + fabs(map.x0);
    double y = fabs(map.yx) * columns + fabs(map.yy) * out->height + fabs(map.y0);
    return x < FARTHEST && y < FARTHEST ? NULL : "the matrix reaches more than 1e9 pixels from it";
}

static struct gi_affine to_input(const void *args, struct gi_size in)
{
    struct gi_affine map = gi_affine_compose(gi_warp_of(args, in).map, gi_affine_shift(-0.5, -0.5));
    return gi_affine_compose(gi_affine_shift(0.5, 0.5), map);
}

static bool repeats_frame(int border)
{
    return border != GI_BORDER_CLAMP && border != GI_BORDER_CONSTANT;
}

/* Both terms of a position are monotonic, so the corners of the band bound it. */
static struct gi_rows rows(const void *args, struct gi_size in, struct gi_rows out)
{
    struct gi_warp warp = gi_warp_of(args, in);
    int last_column = output_size(args, in).width - 1, top = INT32_MAX, bottom = INT32_MIN;
    for (int corner = 0; corner < 4; corner++) {
        int y = out.first + corner / 2 * (out.count - 1);
        int first = gi_warp_whole(gi_warp_position_at(&warp, corner % 2 * last_column, y).y) -
                    gi_warp_lead(warp.filter);
        top = GI_MIN(top, first);
        bottom = GI_MAX(bottom, first + gi_warp_taps(warp.filter) - 1);
    }
    if (repeats_frame(warp.border) && (top < 0 || bottom >= in.height))
        return (struct gi_rows){ 0, in.height };
    top = gi_border_position(GI_BORDER_CLAMP, top, in.height);
    bottom = gi_border_position(GI_BORDER_CLAMP, bottom, in.height);
    return (struct gi_rows){ top, bottom - top + 1 };
}

static enum gi_access row_access(const void *args)
{
    if (repeats_frame(sampling_of(args)->border))
        return GI_ACCESS_CYCLIC;
    return ((const struct gi_warp_args *)args)->map.yy < 0 ? GI_ACCESS_BACKWARD : GI_ACCESS_FORWARD;
}

static double cost(const void *args)
{
    return 0.5 + 0.4 * gi_warp_taps(sampling_of(args)->filter);
}

const struct gi_kernel gi_warp_kernel = {
    .name = "warp",
    .size = size,
    .to_input = to_input,
    .keeps_units = gi_always,
    .rows = rows,
    .access = row_access,
    .cost = cost,
    .cpu = GI_CPU_PATHS(gi_warp),
    .cuda = GI_CUDA_PATH(gi_warp),
};

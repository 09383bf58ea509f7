#include "kernels/register/tiles.h"

void gi_tiles_reference(const struct gi_call *call)
{
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++)
        for (int x = 0; x < out->width; x++)
            ((float *)gi_plane_row(out, y))[x] = gi_tiles_at(call->args, &call->in[0], x, y);
}

static const char *tiles_size(const void *args, struct gi_size in, struct gi_size *out)
{
    (void)in;
    const struct gi_tiles_args *tiles = args;
    *out = (struct gi_size){ tiles->x.length, tiles->y.length * tiles->tiles.count };
    return NULL;
}

static struct gi_rows tiles_rows(const void *args, struct gi_size in, struct gi_rows out)
{
    (void)args, (void)out;
    return (struct gi_rows){ 0, in.height };
}

const struct gi_kernel gi_tiles_kernel = {
    .name = "tiles",
    .size = tiles_size,
    .rows = tiles_rows,
    .cpu = GI_CPU_PATHS(gi_tiles),
    .cuda = GI_CUDA_PATH(gi_tiles),
};

void gi_cross_spectrum_reference(const struct gi_call *call)
{
    const struct gi_cross_spectrum_args *args = call->args;
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++)
        for (int x = 0; x < out->width; x += 2)
            gi_cross_spectrum_at(call, args->continues, x, y);
}

const struct gi_kernel gi_cross_spectrum_kernel = {
    .name = "cross spectrum",
    .out_components = 2,
    .cpu = GI_CPU_PATHS(gi_cross_spectrum),
    .cuda = GI_CUDA_PATH(gi_cross_spectrum),
};

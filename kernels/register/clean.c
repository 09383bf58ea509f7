#include "kernels/register/clean.h"

float gi_despike_pixel(const struct gi_call *call, int x, int y)
{
    const struct gi_despike_args *args = call->args;
    return gi_despike_at(&call->in[0], args->spares_stars, x, y);
}

void gi_despike_reference(const struct gi_call *call)
{
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++)
        for (int x = 0; x < out->width; x++)
            ((float *)gi_plane_row(out, y))[x] = gi_despike_pixel(call, x, y);
}

static struct gi_rows despike_rows(const void *args, struct gi_size in, struct gi_rows out)
{
    (void)args;
    int first = GI_MAX(out.first - 1, 0);
    return (struct gi_rows){ first, GI_MIN(out.first + out.count + 1, in.height) - first };
}

const struct gi_kernel gi_despike_kernel = {
    .name = "despike",
    .rows = despike_rows,
    .cpu = GI_CPU_PATHS(gi_despike),
    .cuda = GI_CUDA_PATH(gi_despike),
};

void gi_detail_reference(const struct gi_call *call)
{
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++)
        for (int x = 0; x < out->width; x++)
            ((float *)gi_plane_row(out, y))[x] = gi_detail_at(&call->in[0], &call->in[1], x, y);
}

/* A row of the background with its borders, and room for whole vectors. */
static struct gi_size detail_temp_size(const void *args, struct gi_size in, int out_rows,
                                       bool on_device)
{
    (void)args, (void)out_rows;
    int width = in.width / GI_BACKGROUND_BLOCK + GI_HOST_ALIGN;
    return on_device ? (struct gi_size){ 0, 0 } : (struct gi_size){ width, 1 };
}

const struct gi_kernel gi_detail_kernel = {
    .name = "detail",
    .takes_weights = true,
    .temp_size = detail_temp_size,
    .cpu = GI_CPU_PATHS(gi_detail),
    .cuda = GI_CUDA_PATH(gi_detail),
};

#include "kernels/geometry/bin.h"

enum { MAX_SIZE = 4096 };

void gi_bin_reference(const struct gi_call *call)
{
    const struct gi_bin_args *args = call->args;
    const struct gi_plane *out = &call->out;
    struct gi_size block = args->size;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        for (int x = 0; x < out->width; x++) {
            double sum = -0.0;
            int used = 0;
            for (int column = x * block.width; column < (x + 1) * block.width; column++) {
                double column_sum = -0.0;
                for (int row = y * block.height; row < (y + 1) * block.height; row++) {
                    float value = ((const float *)gi_plane_row(&call->in[0], row))[column];
                    if (value != value && args->nan == GI_NAN_OMIT)
                        continue;
                    column_sum += value;
                    used++;
                }
                sum += column_sum;
            }
            ((float *)gi_plane_row(out, y))[x] = gi_bin_result(args->method, sum, used);
        }
    }
}

static struct gi_size block_of(const void *args)
{
    return ((const struct gi_bin_args *)args)->size;
}

static const char *size(const void *args, struct gi_size in, struct gi_size *out)
{
    *out = (struct gi_size){ in.width / block_of(args).width, in.height / block_of(args).height };
    return out->width > 0 && out->height > 0 ? NULL : "it is smaller than one block";
}

static struct gi_affine to_input(const void *args, struct gi_size in)
{
    (void)in;
    return (struct gi_affine){ .xx = block_of(args).width, .yy = block_of(args).height };
}

static bool keeps_units(const void *args)
{
    return gi_bin_divisor(args) == block_of(args).width * block_of(args).height;
}

static struct gi_rows rows(const void *args, struct gi_size in, struct gi_rows out)
{
    (void)in;
    return (struct gi_rows){ out.first * block_of(args).height, out.count * block_of(args).height };
}

/* The columns' sums in float64, with room for a whole vector of blocks at the end. Where NaN is
 * left out, a second row has their counts. */
static struct gi_size temp_size(const void *args, struct gi_size in, int out_rows, bool on_device)
{
    (void)out_rows;
    int columns = in.width + GI_HOST_ALIGN / (int)sizeof(double) * block_of(args).width;
    int rows = 1 + (((const struct gi_bin_args *)args)->nan == GI_NAN_OMIT);
    return on_device ? (struct gi_size){ 0, 0 } : (struct gi_size){ 2 * columns, rows };
}

static double cost(const void *args)
{
    return 0.2 * block_of(args).width * block_of(args).height;
}

const struct gi_kernel gi_bin_kernel = {
    .name = "bin",
    .size = size,
    .to_input = to_input,
    .keeps_units = keeps_units,
    .rows = rows,
    .temp_size = temp_size,
    .cost = cost,
    .cpu = GI_CPU_PATHS(gi_bin),
    .cuda = GI_CUDA_PATH(gi_bin),
};

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    return builder->map(builder, &gi_bin_kernel, args, in, in_count);
}

static const struct gi_param params[] = {
    { .name = "size",
      .type = GI_PARAM_SIZE,
      .offset = offsetof(struct gi_bin_args, size),
      .min = 1,
      .max = MAX_SIZE,
      .required = true,
      .help = "the block in pixels, N or WxH" },
    { .name = "method",
      .type = GI_PARAM_CHOICE,
      .offset = offsetof(struct gi_bin_args, method),
      .choices = (const char *const[]){ "mean", "sum", NULL },
      .default_value = "mean",
      .help = "what a block gives" },
    { .name = "nan",
      .type = GI_PARAM_CHOICE,
      .offset = offsetof(struct gi_bin_args, nan),
      .choices = (const char *const[]){ "propagate", "omit", NULL },
      .default_value = "propagate",
      .help = "a NaN makes its block NaN, or is left out" },
    { 0 },
};

const struct gi_op gi_op_bin = {
    .name = "bin",
    .summary = "Makes one pixel of each block, and drops partial blocks.",
    .example = "[bin]\nsize = 2\nmethod = sum\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct gi_bin_args),
    .lower = lower,
};

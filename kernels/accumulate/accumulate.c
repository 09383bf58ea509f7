#include "kernels/accumulate/accumulate.h"

void gi_accumulate_reference(const struct gi_call *call)
{
    const struct gi_accumulate_args *args = call->args;
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        const double *total = gi_plane_row(&call->in[0], y);
        const float *frame = gi_plane_row(&call->in[1], y);
        double *result = gi_plane_row(out, y);
        for (int x = 0; x < out->width; x++)
            result[x] = total[x] + args->weight * frame[x];
    }
}

const struct gi_kernel gi_accumulate_kernel = {
    .name = "accumulate",
    .f64_inputs = 1,
    .f64_output = true,
    .cpu = GI_CPU_PATHS(gi_accumulate),
    .cuda = GI_CUDA_PATH(gi_accumulate),
};

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    (void)in_count;
    const struct gi_accumulate_args *accumulate = args;
    gi_value into = builder->operand(builder, accumulate->into);
    if (into != GI_NO_VALUE && builder->is_series(builder, into))
        return builder->map(builder, &gi_accumulate_kernel, args, (gi_value[]){ into, in[0] }, 2);
    return builder->fold(builder, &gi_accumulate_kernel, args, into, in[0],
                         (struct gi_grouping){ 0 });
}

static const struct gi_param params[] = {
    { .name = "into",
      .type = GI_PARAM_IMAGE,
      .offset = offsetof(struct gi_accumulate_args, into),
      .changes_image = true,
      .help = "the total: a single gathers every frame, a series pairs; by default zero" },
    { .name = "weight",
      .type = GI_PARAM_NUMBER,
      .offset = offsetof(struct gi_accumulate_args, weight),
      .default_value = "1",
      .help = "multiplies each frame" },
    { 0 },
};

const struct gi_op gi_op_accumulate = {
    .name = "accumulate",
    .summary = "Adds frames to a total in place, in float64.",
    .example = "[grow]\nop = accumulate\nin = frames\ninto = total\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct gi_accumulate_args),
    .lower = lower,
};

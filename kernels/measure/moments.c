#include "kernels/measure/moments.h"

static struct gi_moments measure_row(struct gi_moments_args args, const float *row, int width)
{
    double sums[GI_PARTIALS] = { 0 }, squares[GI_PARTIALS] = { 0 }, count = 0;
    int32_t lowest = INT32_MAX, highest = INT32_MIN; /* both are keys of NaN */
    for (int x = 0; x < width; x++) {
        if (!gi_moments_use(args, row[x]))
            continue;
        count++;
        sums[x % GI_PARTIALS] += row[x];
        lowest = GI_MIN(lowest, gi_signed_key(row[x]));
        highest = GI_MAX(highest, gi_signed_key(row[x]));
    }
    double sum = gi_sum_partials(sums, GI_PARTIALS), mean = sum / count;
    for (int x = 0; x < width; x++)
        if (gi_moments_use(args, row[x]))
            squares[x % GI_PARTIALS] += (row[x] - mean) * (row[x] - mean);
    return (struct gi_moments){ count, sum, gi_sum_partials(squares, GI_PARTIALS),
                                gi_from_signed_key(lowest), gi_from_signed_key(highest) };
}

void gi_moments_reference(const struct gi_call *call)
{
    const struct gi_plane *in = &call->in[0], *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++)
        *(struct gi_moments *)gi_plane_row(out, y) = measure_row(
            *(const struct gi_moments_args *)call->args, gi_plane_row(in, y), in->width);
}

/* The formula of Chan, Golub and LeVeque. */
void gi_moments_merge(struct gi_moments *total, const struct gi_moments *row)
{
    if (total->count == 0) {
        *total = *row;
    } else if (row->count > 0) {
        double gap = row->sum / row->count - total->sum / total->count;
        double count = total->count + row->count;
        total->squares += row->squares + gap * gap * (total->count * row->count / count);
        total->sum += row->sum;
        total->count = count;
        total->min = GI_MIN(total->min, row->min);
        total->max = GI_MAX(total->max, row->max);
    }
}

static const char *size(const void *args, struct gi_size in, struct gi_size *out)
{
    (void)args;
    *out = (struct gi_size){ GI_MOMENTS, in.height };
    return NULL;
}

const struct gi_kernel gi_moments_kernel = {
    .name = "moments",
    .f64_output = true,
    .size = size,
    .cpu = GI_CPU_PATHS(gi_moments),
    .cuda = GI_CUDA_PATH(gi_moments),
};

/* Each output row is made from one line of column sums. */
#include "kernels/resample/shift.h"
#include "kernels/resample/sums_simd.h"

/* Sums `count` columns of the frame, from `column` on. It may write a few sums too many. */
static void sum_run(double *line, const struct gi_shift *shift, const struct gi_plane *in,
                    int column, int count, int y)
{
    const struct gi_shift_axis down = shift->down;
    const float *rows[GI_SHIFT_MAX_TAPS];
    for (int tap = 0; tap < down.count; tap++) {
        int row = gi_shift_row(shift, in, y, tap);
        rows[tap] = row == GI_OUTSIDE ? NULL : gi_plane_row(in, in->rows.first + row);
    }
    float fills[GI_SUMS];
    for (int i = 0; i < GI_SUMS; i++)
        fills[i] = shift->fill;

    for (int i = 0; i < count; i += GI_SUMS) {
        struct gi_sums sums = gi_sums_start();
        for (int tap = 0; tap < down.count; tap++)
            gi_sums_add(&sums, down.weights[tap], rows[tap] ? rows[tap] + column + i : fills);
        gi_sums_store_f64(line + i, &sums);
    }
}

static void sum_down(double *line, const struct gi_shift *shift, const struct gi_plane *in, int y)
{
    int length = gi_shift_span(&shift->across, in->width);
    for (int i = 0, run; i < length; i += run) {
        int x = shift->across.first + i;
        if (shift->border == GI_BORDER_WRAP)
            x = gi_modulo(x, in->width);
        if (x >= 0 && x < in->width) {
            run = GI_MIN(length - i, in->width - x);
            sum_run(line + i, shift, in, x, run, y);
        } else {
            run = 1;
            line[i] = gi_shift_column_sum(shift, in, x, y);
        }
    }
}

static void sum_across(float *result, struct gi_shift_axis across, const double *line, int width)
{
    for (int x = 0; x < width; x += GI_SUMS) {
        struct gi_sums sums = gi_sums_start();
        for (int tap = 0; tap < across.count; tap++)
            gi_sums_add_f64(&sums, across.weights[tap], line + x + across.places[tap]);
        gi_sums_store(result + x, &sums);
    }
}

void GI_SIMD_NAME(gi_shift)(const struct gi_call *call)
{
    struct gi_shift shift = gi_shift_of(call);
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        sum_down(call->temp.data, &shift, &call->in[0], y);
        sum_across(gi_plane_row(out, y), shift.across, call->temp.data, out->width);
    }
}

#include "kernels/geometry/bin.h"
#include "kernels/simd.h"

enum {
    ROWS_AT_ONCE = 4,
    COLUMNS_AT_ONCE = 1024, /* whose sums stay in the first-level cache */
};

/* Adding to -0 changes nothing, so the first rows start without it. */
GI_INLINE void add_rows(double *sums, const char *from, size_t pitch, int columns, int rows,
                        bool are_first)
{
    for (int x = 0; x < columns; x += GI_F64_LANES) {
        gi_vdouble sum = gi_vload_widened((const float *)from + x);
        if (!are_first)
            sum = gi_vload_f64(sums + x) + sum;
#pragma GCC unroll 4
        for (int i = 1; i < rows; i++)
            sum += gi_vload_widened((const float *)(from + (size_t)i * pitch) + x);
        gi_vstore_f64(sums + x, sum);
    }
}

static void sum_columns(double *sums, const char *from, size_t pitch, int columns, int rows)
{
    int done = (rows - 1) % ROWS_AT_ONCE + 1;
    if (done == 1)
        add_rows(sums, from, pitch, columns, 1, true);
    else if (done == 2)
        add_rows(sums, from, pitch, columns, 2, true);
    else if (done == 3)
        add_rows(sums, from, pitch, columns, 3, true);
    else
        add_rows(sums, from, pitch, columns, ROWS_AT_ONCE, true);
    for (; done < rows; done += ROWS_AT_ONCE)
        add_rows(sums, from + (size_t)done * pitch, pitch, columns, ROWS_AT_ONCE, false);
}

GI_INLINE gi_vdouble load_strided(const double *from, int stride)
{
    gi_vdouble value = { 0 };
#pragma GCC unroll 8
    for (int lane = 0; lane < GI_F64_LANES; lane++)
        value[lane] = from[(ptrdiff_t)lane * stride];
    return value;
}

GI_INLINE void sum_blocks(float *to, const double *sums, int count, int width, int divisor)
{
    bool has_exact_inverse = (divisor & (divisor - 1)) == 0;
    double inverse = 1.0 / divisor;
    for (int x = 0; x < count; x += GI_F64_LANES) {
        const double *blocks = sums + (ptrdiff_t)x * width;
        gi_vdouble sum = load_strided(blocks, width);
        for (int i = 1; i < width; i++)
            sum += load_strided(blocks + i, width);
        gi_vstore_narrowed(to + x, has_exact_inverse ? sum * inverse : sum / (double)divisor);
    }
}

static void bin_without_nan(const struct gi_call *call, int y, int first, int count)
{
    const struct gi_bin_args *args = call->args;
    int width = args->size.width, top = y * args->size.height;
    double *sums = call->temp.data;
    int64_t *counts = (int64_t *)((char *)call->temp.data + call->temp.pitch);
    const char *from =
        (const char *)((const float *)gi_plane_row(&call->in[0], top) + (ptrdiff_t)first * width);
    for (int x = 0; x < count * width; x += GI_F64_LANES) {
        gi_vdouble sum = -(gi_vdouble){ 0 };
        gi_vlong used = { 0 };
        for (size_t row = 0; row < (size_t)args->size.height; row++) {
            gi_vdouble value =
                gi_vload_widened((const float *)(from + row * call->in[0].pitch) + x);
            sum = gi_vselect_f64(value == value, sum + value, sum);
            used -= value == value;
        }
        gi_vstore_f64(sums + x, sum);
        memcpy(counts + x, &used, sizeof used);
    }
    float *to = (float *)gi_plane_row(&call->out, y) + first;
    for (int x = 0; x < count; x++) {
        double sum = -0.0;
        int64_t used = 0;
        for (int column = x * width; column < (x + 1) * width; column++) {
            sum += sums[column];
            used += counts[column];
        }
        to[x] = gi_bin_result(args->method, sum, (int)used);
    }
}

void GI_SIMD_NAME(gi_bin)(const struct gi_call *call)
{
    const struct gi_bin_args *args = call->args;
    const struct gi_plane *in = &call->in[0], *out = &call->out;
    int width = args->size.width, divisor = gi_bin_divisor(args);
    int at_once = GI_ROUND_UP(GI_DIV_UP(COLUMNS_AT_ONCE, width), GI_F64_LANES);
    double *sums = call->temp.data;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        const float *from = gi_plane_row(in, y * args->size.height);
        float *to = gi_plane_row(out, y);
        for (int x = 0; x < out->width; x += at_once) {
            int count = GI_MIN(at_once, out->width - x);
            if (args->nan == GI_NAN_OMIT) {
                bin_without_nan(call, y, x, count);
                continue;
            }
            sum_columns(sums, (const char *)(from + (ptrdiff_t)x * width), in->pitch, count * width,
                        args->size.height);
            if (width == 2)
                sum_blocks(to + x, sums, count, 2, divisor);
            else
                sum_blocks(to + x, sums, count, width, divisor);
        }
    }
}

#include "kernels/geometry/move.h"
#include "kernels/simd.h"

/* Memory sets the pace, so wider vectors would gain nothing here. */
typedef float quad __attribute__((vector_size(16)));

enum {
    LINE = GI_HOST_ALIGN / sizeof(float),
    COLUMNS_AT_ONCE = 128, /* each is a row of the output, and so a page for the TLB to hold */
};

GI_INLINE quad load_quad(const float *from)
{
    quad value;
    memcpy(&value, from, sizeof value);
    return value;
}

GI_INLINE void store_quad(float *to, quad value)
{
    memcpy(to, &value, sizeof value);
}

static void reverse_row(float *to, const float *from, int width)
{
    int x = 0;
#pragma GCC unroll 4
    for (; x < width - 3; x += 4) {
        quad value = load_quad(from + width - 4 - x);
        store_quad(to + x, (quad){ value[3], value[2], value[1], value[0] });
    }
    for (; x < width; x++)
        to[x] = from[width - 1 - x];
}

void GI_SIMD_NAME(gi_move)(const struct gi_call *call)
{
    const struct gi_move_args *args = call->args;
    const struct gi_plane *out = &call->out;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        const float *from = gi_plane_row(&call->in[0], gi_copied_row(call, y));
        from += gi_copied_column(call);
        if (args->mirror_x)
            reverse_row(gi_plane_row(out, y), from, out->width);
        else
            memcpy(gi_plane_row(out, y), from, (size_t)out->width * sizeof(float));
    }
}

GI_INLINE quad zip_low(quad a, quad b)
{
    return (quad){ a[0], b[0], a[1], b[1] };
}

GI_INLINE quad zip_high(quad a, quad b)
{
    return (quad){ a[2], b[2], a[3], b[3] };
}

/* Four columns of the rows become a whole cache line in each of four rows, `step` floats apart. */
GI_INLINE void transpose_four_columns(const float *const rows[LINE], int column, float *to,
                                      ptrdiff_t step)
{
#pragma GCC unroll 4
    for (int i = 0; i < LINE; i += 4) {
        quad a = load_quad(rows[i] + column), b = load_quad(rows[i + 1] + column);
        quad c = load_quad(rows[i + 2] + column), d = load_quad(rows[i + 3] + column);
        store_quad(to + i, zip_low(zip_low(a, c), zip_low(b, d)));
        store_quad(to + i + step, zip_high(zip_low(a, c), zip_low(b, d)));
        store_quad(to + i + 2 * step, zip_low(zip_high(a, c), zip_high(b, d)));
        store_quad(to + i + 3 * step, zip_high(zip_high(a, c), zip_high(b, d)));
    }
}

/* Makes one cache line, from `x` on, of the output rows that these columns become. */
static void transpose_columns(const struct gi_call *call, struct gi_span columns, int x)
{
    const struct gi_move_args *args = call->args;
    const struct gi_plane *out = &call->out;
    const float *rows[LINE];
    for (int i = 0; i < LINE; i++) {
        int row = gi_mirrored(args->mirror_y, GI_MIN(x + i, out->width - 1), out->width);
        rows[i] =
            (const float *)gi_plane_row(&call->in[0], row) + columns.first - call->first_column;
    }
    float *to = gi_plane_row(out, gi_mirrored(args->mirror_x, columns.first, out->height));
    ptrdiff_t step = (ptrdiff_t)(out->pitch / sizeof(float)) * (args->mirror_x ? -1 : 1);
    int column = 0;
    for (; column + 4 <= columns.count; column += 4)
        transpose_four_columns(rows, column, to + column * step + x, step);
    for (; column < columns.count; column++)
        for (int i = 0; i < LINE; i++)
            to[column * step + x + i] = rows[i][column];
}

void GI_SIMD_NAME(gi_transpose)(const struct gi_call *call)
{
    const struct gi_move_args *args = call->args;
    struct gi_span all = gi_mirrored_span(args->mirror_x, call->out.rows, call->out.height);
    for (int done = 0; done < all.count; done += COLUMNS_AT_ONCE) {
        struct gi_span columns = { all.first + done, GI_MIN(COLUMNS_AT_ONCE, all.count - done) };
        for (int x = 0; x < call->out.width; x += LINE)
            transpose_columns(call, columns, x);
    }
}

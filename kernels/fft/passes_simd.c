/* Each lane transforms a line of its own, so rows are transposed on their way in and out. */
#include "kernels/fft/stages_simd.h"

enum {
    SQUARE_POINTS = GI_LANES / 2, /* that one square of floats holds of each line */
    PREFETCH_ENTRIES = 16,        /* the processor cannot foresee a walk down a column */
};

typedef void lanes_fn(const struct gi_call *call, struct gi_transform *transform, int part,
                      struct gi_span lines);

static void each_vector_of_lines(const struct gi_call *call, int lines_each, lanes_fn *run)
{
    struct gi_transform transform = { .stages = call->args,
                                      .tables = gi_fft_tables_in(&call->in[0]) };
    for (int i = 0; i < call->out.rows.count; i++) {
        struct gi_fft_strip strip = gi_fft_strip_at(call->out.rows.first + i, lines_each);
        for (int done = 0; done < strip.lines.count; done += GI_LANES)
            run(call, &transform, strip.part,
                (struct gi_span){ strip.lines.first + done,
                                  GI_MIN(GI_LANES, strip.lines.count - done) });
    }
}

/* The rows of this vector of lines, or with `ahead` those of the next. They need not exist. */
static struct gi_upcoming upcoming_rows(const void *first, size_t pitch, int ahead, int floats)
{
    return (struct gi_upcoming){ (uintptr_t)first + (size_t)ahead * GI_LANES * pitch, pitch,
                                 first ? GI_LANES : 0, floats * (int)sizeof(float), 0 };
}

/* The frequencies from `length` on stay where they are. */
GI_INLINE gi_fft_point *at_frequency(const struct gi_transform *transform, gi_fft_point *points,
                                     int k)
{
    return points + (k < transform->stages->length ? transform->tables.positions[k] : k);
}

GI_INLINE void split_all(const struct gi_transform *transform, bool is_inverse,
                         gi_fft_point *points)
{
    int length = transform->stages->length;
    for (int k = 0; k <= length / 2; k++) {
        gi_fft_point *low_place = at_frequency(transform, points, k);
        gi_fft_point *high_place = at_frequency(transform, points, length - k);
        gi_fft_point low = *low_place, high = *high_place;
        gi_fft_split(is_inverse, transform->tables.splits[k], &low, &high);
        *high_place = high;
        *low_place = low;
    }
}

/* The samples from x on of rows that reach into the border. */
static void gather_edge(const struct gi_fft_forward_args *args, const float *const *rows, int x,
                        float square[GI_LANES][GI_LANES])
{
    for (int i = 0; i < GI_LANES; i++) {
        int column = gi_border_position(args->border, x + i, args->tiling.image.width);
        for (int lane = 0; lane < GI_LANES; lane++)
            square[i][lane] = rows[lane] && column != GI_OUTSIDE ? rows[lane][column] : args->fill;
    }
}

static void load_samples(const struct gi_fft_forward_args *args, const float *const *rows, int x,
                         gi_fft_point *points)
{
    gi_vfloat fill = gi_vsplat(args->fill);
    float scale = args->scale, hole = args->hole;
    for (int i = 0; i < args->stages.length; i += SQUARE_POINTS, x += GI_LANES) {
        gi_vfloat square[GI_LANES];
        if (x >= 0 && x + GI_LANES <= args->tiling.image.width) {
#pragma GCC unroll 16
            for (int lane = 0; lane < GI_LANES; lane++)
                square[lane] = rows[lane] ? gi_vload(rows[lane] + x) : fill;
            gi_transpose_square(square);
        } else {
            float edge[GI_LANES][GI_LANES];
            gather_edge(args, rows, x, edge);
#pragma GCC unroll 16
            for (int j = 0; j < GI_LANES; j++)
                square[j] = gi_vload(edge[j]);
        }
        GI_UNROLL_RADIX
        for (int j = 0; j < SQUARE_POINTS; j++)
            points[i + j] = gi_complex_of(gi_fft_admit(square[2 * j], scale, hole),
                                          gi_fft_admit(square[2 * j + 1], scale, hole));
    }
}

static void forward_rows(const struct gi_call *call, struct gi_transform *transform, int part,
                         struct gi_span lines)
{
    const struct gi_fft_forward_args *args = call->args;
    int length = args->stages.length, slice = args->tiling.slices.first + part;
    struct gi_fft_place place = gi_fft_place_of(&args->tiling, slice);
    const float *rows[GI_LANES] = { 0 };
    for (int lane = 0; lane < lines.count; lane++)
        rows[lane] = gi_fft_source_row(args, call->in[1].data, place, lines.first + lane);
    gi_fft_point *points = call->temp.data;
    int left = place.x - args->lead.width;
    load_samples(args, rows, left, points);

    struct gi_strides strides = args->tiling.spectrum_strides;
    char *spectrum = gi_strided_row(call->out.data, strides, slice, lines.first);
    const float *next = gi_fft_source_row(args, call->in[1].data, place, lines.first + GI_LANES);
    transform->upcoming[0] = upcoming_rows(next ? next + GI_MAX(left, 0) : NULL,
                                           args->tiling.image_strides.row, 0, 2 * length);
    transform->upcoming[1] = upcoming_rows(spectrum, strides.row, 0, 2 * length);
    gi_run_transform(transform, GI_FFT_FORWARD, points);

    /* The lines pass transforms whole vectors, so the row is padded with zeros, which are quick. */
    memset(points + length, 0, GI_LANES * sizeof *points);
    points[length] = points[0];
    split_all(transform, false, points);

    for (int k = 0; k < GI_ROUND_UP(length + 1, GI_LANES); k += SQUARE_POINTS) {
        gi_vfloat square[GI_LANES];
        GI_UNROLL_RADIX
        for (int j = 0; j < SQUARE_POINTS; j++) {
            const gi_fft_point *point = at_frequency(transform, points, k + j);
            square[2 * j] = point->re;
            square[2 * j + 1] = point->im;
        }
        gi_transpose_square(square);
#pragma GCC unroll 16
        for (int lane = 0; lane < GI_LANES; lane++)
            if (lane < lines.count)
                gi_vstore((float *)(spectrum + lane * strides.row) + 2 * k, square[lane]);
    }
}

void GI_SIMD_NAME(gi_fft_forward)(const struct gi_call *call)
{
    each_vector_of_lines(call, ((const struct gi_fft_forward_args *)call->args)->height,
                         forward_rows);
}

static void load_spectra(const struct gi_transform *transform, const char *rows, size_t pitch,
                         int count, gi_fft_point *points)
{
    int length = transform->stages->length;
    for (int k = 0; k <= length; k += SQUARE_POINTS) {
        gi_vfloat square[GI_LANES];
#pragma GCC unroll 16
        for (int lane = 0; lane < GI_LANES; lane++)
            square[lane] =
                gi_vload((const float *)(rows + (lane < count ? lane : 0) * pitch) + 2 * k);
        gi_transpose_square(square);
        GI_UNROLL_RADIX
        for (int j = 0; j < SQUARE_POINTS; j++)
            *at_frequency(transform, points, k + j) =
                gi_complex_of(square[2 * j], square[2 * j + 1]);
    }
    points[0].im = points[length].im = gi_vsplat(0);
}

/* Rows of the image that an inverse writes, and the same rows of the measured image. */
struct result_rows {
    char *out;
    const char *measured;
    size_t out_pitch, measured_pitch;
    struct gi_size size;
};

/* Ends `count` samples from x on. Only those are touched: the next may be another thread's. */
GI_INLINE void end_samples(struct gi_fft_finish finish, const struct result_rows *rows, int y,
                           int x, int count, gi_vfloat values)
{
    float *out = (float *)(rows->out + y * rows->out_pitch) + x;
    size_t bytes = (size_t)count * sizeof(float);
    gi_vfloat old = { 0 }, measured = { 0 };
    if (gi_fft_reads_out(finish.ending))
        memcpy(&old, out, bytes);
    if (gi_fft_reads_measured(finish.ending))
        measured = gi_vload((const float *)(rows->measured + y * rows->measured_pitch) + x);
    gi_vfloat result = gi_fft_end(finish, values, old, measured);
    memcpy(out, &result, bytes);
}

static void store_samples(struct gi_fft_finish finish, struct result_rows rows,
                          const float *samples)
{
    for (int x = 0; x < rows.size.width; x += GI_LANES) {
        gi_vfloat square[GI_LANES];
#pragma GCC unroll 16
        for (int i = 0; i < GI_LANES; i++)
            square[i] = gi_vload(samples + (size_t)(x + i) * GI_LANES);
        gi_transpose_square(square);
        if (x + GI_LANES <= rows.size.width)
            for (int y = 0; y < rows.size.height; y++)
                end_samples(finish, &rows, y, x, GI_LANES, square[y]);
        else
            for (int y = 0; y < rows.size.height; y++)
                end_samples(finish, &rows, y, x, rows.size.width - x, square[y]);
    }
}

static void inverse_rows(const struct gi_call *call, struct gi_transform *transform, int part,
                         struct gi_span lines)
{
    const struct gi_fft_inverse_args *args = call->args;
    const struct gi_fft_tiling *tiling = &args->tiling;
    int slice = tiling->slices.first + part;
    struct gi_fft_place place = gi_fft_place_of(tiling, slice);
    struct gi_size size = gi_fft_result_size(tiling, place);
    size.height = GI_MIN(lines.count, size.height - lines.first);
    if (size.height <= 0)
        return;

    gi_fft_point *points = call->temp.data;
    const char *spectrum =
        gi_strided_row(call->in[1].data, tiling->spectrum_strides, slice, lines.first);
    load_spectra(transform, spectrum, tiling->spectrum_strides.row, size.height, points);
    split_all(transform, true, points);

    int y = place.y + lines.first;
    size_t left = (size_t)place.x * sizeof(float);
    struct result_rows rows = {
        .out = (char *)gi_strided_row(call->out.data, tiling->image_strides, place.z, y) + left,
        .out_pitch = tiling->image_strides.row,
        .measured_pitch = args->measured_strides.row,
        .size = size,
    };
    if (gi_fft_reads_measured(args->finish.ending))
        rows.measured =
            (char *)gi_strided_row(call->in[2].data, args->measured_strides, place.z, y) + left;
    transform->upcoming[0] = upcoming_rows(rows.out, rows.out_pitch, 0, size.width);
    transform->upcoming[1] =
        rows.measured
            ? upcoming_rows(rows.measured, rows.measured_pitch, 0, size.width)
            : upcoming_rows(spectrum, tiling->spectrum_strides.row, 1, 2 * args->stages.length);
    gi_run_transform(transform, GI_FFT_INVERSE, points);
    store_samples(args->finish, rows, (const float *)points + (size_t)args->skip * GI_LANES);
}

void GI_SIMD_NAME(gi_fft_inverse)(const struct gi_call *call)
{
    const struct gi_fft_inverse_args *args = call->args;
    each_vector_of_lines(call, args->tiling.step.height, inverse_rows);
}

/* Entry `entry` of GI_LANES lines that have `count` entries. */
GI_INLINE gi_fft_point load_entry(const char *lines, size_t stride, int entry, int count)
{
    const char *ahead = lines + (size_t)GI_MIN(entry + PREFETCH_ENTRIES, count - 1) * stride;
    for (size_t byte = 0; byte < sizeof(gi_fft_point); byte += GI_HOST_ALIGN)
        __builtin_prefetch(ahead + byte);
    return gi_load_numbers(lines + (size_t)entry * stride);
}

/* One prefetch covers several vectors of lines, so each vector asks for its share of the entries of
 * the next several. */
static struct gi_upcoming upcoming_lines(const char *sheet, size_t stride, int entries, int column)
{
    enum { VECTORS = GI_PREFETCH_BYTES / sizeof(gi_fft_point) };
    int vector = column / GI_LANES, share = GI_DIV_UP(entries, VECTORS);
    size_t offset = (size_t)(vector / VECTORS + 1) * GI_PREFETCH_BYTES +
                    (size_t)(vector % VECTORS * share) * stride;
    return (struct gi_upcoming){ (uintptr_t)sheet + offset, stride, sheet ? share : 0,
                                 GI_PREFETCH_BYTES, 0 };
}

static void transform_lines(const struct gi_call *call, struct gi_transform *transform, int sheet,
                            struct gi_span lines)
{
    const struct gi_fft_lines_args args = *(const struct gi_fft_lines_args *)call->args;
    const int *positions = transform->tables.positions;
    int length = args.stages.length;
    size_t left = (size_t)lines.first * sizeof(struct gi_complex), stride = args.entry_stride;
    char *stored = (char *)call->out.data + gi_fft_sheet_offset(&args, sheet) + left;
    gi_fft_point *points = call->temp.data;

    const char *filter = call->in_count > 1 ? (char *)call->in[1].data +
                                                  gi_fft_sheet_offset(&args, sheet % args.sheets)
                                            : NULL;
    if (filter)
        transform->filter =
            (struct gi_filter){ filter + left, stride, args.direction == GI_FFT_CORRELATE };
    transform->upcoming[0] = upcoming_lines(
        stored - left, stride, args.direction == GI_FFT_INVERSE ? length : args.held, lines.first);
    transform->upcoming[1] = upcoming_lines(filter, stride, length, lines.first);

    if (args.direction == GI_FFT_INVERSE) {
        for (int k = 0; k < length; k++)
            points[positions[k]] = load_entry(stored, stride, k, length);
    } else {
        for (int i = 0; i < length; i++) {
            int entry = gi_border_position(args.border, i - args.lead, args.held);
            points[i] = entry == GI_OUTSIDE ? gi_complex_of(gi_vsplat(0), gi_vsplat(0))
                                            : load_entry(stored, stride, entry, args.held);
        }
    }
    gi_run_transform(transform, args.direction, points);
    if (args.direction == GI_FFT_FORWARD) {
        for (int k = 0; k < length; k++)
            gi_store_numbers(stored + (size_t)k * stride, points[positions[k]]);
        return;
    }
    for (int i = 0; i < args.wanted.count; i++)
        gi_store_numbers(stored + (size_t)i * stride, points[args.wanted.first + i]);
}

void GI_SIMD_NAME(gi_fft_lines)(const struct gi_call *call)
{
    each_vector_of_lines(call, ((const struct gi_fft_lines_args *)call->args)->width,
                         transform_lines);
}

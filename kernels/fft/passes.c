/* The scalar references of the FFT's passes, which take one line at a time. */
#include "kernels/fft/passes.h"

static void run_stage(const struct gi_fft_tables *tables, int length, int block, int radix,
                      bool is_inverse, gi_fft_point *line)
{
    int span = block / radix;
    const struct gi_complex *twiddles = gi_fft_twiddles(tables, length, block);
    for (int start = 0; start < length; start += block) {
        for (int j = 0; j < span; j++) {
            gi_fft_point points[GI_FFT_MAX_RADIX] = { 0 };
            for (int q = 0; q < radix; q++)
                points[q] = line[start + j + q * span];
            gi_fft_step(radix, is_inverse, span == 1, points, twiddles + j, span);
            for (int q = 0; q < radix; q++)
                line[start + j + q * span] = points[q];
        }
    }
}

static void run_forward(const struct gi_fft_stages *stages, const struct gi_fft_tables *tables,
                        gi_fft_point *line)
{
    for (int i = 0, block = stages->length; i < stages->count; block /= stages->radices[i++])
        run_stage(tables, stages->length, block, stages->radices[i], false, line);
}

static void run_inverse(const struct gi_fft_stages *stages, const struct gi_fft_tables *tables,
                        gi_fft_point *line)
{
    for (int i = stages->count - 1, block = 1; i >= 0; i--) {
        block *= stages->radices[i];
        run_stage(tables, stages->length, block, stages->radices[i], true, line);
    }
}

typedef void line_fn(const struct gi_call *call, int part, int index);

static void each_line(const struct gi_call *call, int lines_each, line_fn *transform)
{
    for (int i = 0; i < call->out.rows.count; i++) {
        struct gi_fft_strip strip = gi_fft_strip_at(call->out.rows.first + i, lines_each);
        for (int line = 0; line < strip.lines.count; line++)
            transform(call, strip.part, strip.lines.first + line);
    }
}

static void forward_row(const struct gi_call *call, int part, int y)
{
    const struct gi_fft_forward_args *args = call->args;
    struct gi_fft_tables tables = gi_fft_tables_in(&call->in[0]);
    int length = args->stages.length, slice = args->tiling.slices.first + part;
    struct gi_fft_place place = gi_fft_place_of(&args->tiling, slice);
    const float *row = gi_fft_source_row(args, call->in[1].data, place, y);
    gi_fft_point *line = call->temp.data;
    for (int i = 0, x = place.x - args->lead.width; i < length; i++, x += 2) {
        line[i].re = gi_fft_admit(gi_fft_source_sample(args, row, x), args->scale, args->hole);
        line[i].im = gi_fft_admit(gi_fft_source_sample(args, row, x + 1), args->scale, args->hole);
    }
    run_forward(&args->stages, &tables, line);

    gi_fft_point *spectrum =
        gi_strided_row(call->out.data, args->tiling.spectrum_strides, slice, y);
    for (int k = 0; k <= length / 2; k++) {
        gi_fft_point low = line[tables.positions[k]];
        gi_fft_point high = line[tables.positions[(length - k) % length]];
        gi_fft_split(false, tables.splits[k], &low, &high);
        spectrum[length - k] = high;
        spectrum[k] = low;
    }
}

void gi_fft_forward_reference(const struct gi_call *call)
{
    each_line(call, ((const struct gi_fft_forward_args *)call->args)->height, forward_row);
}

static void inverse_row(const struct gi_call *call, int part, int y)
{
    const struct gi_fft_inverse_args *args = call->args;
    const struct gi_fft_tiling *tiling = &args->tiling;
    struct gi_fft_tables tables = gi_fft_tables_in(&call->in[0]);
    int length = args->stages.length, slice = tiling->slices.first + part;
    struct gi_fft_place place = gi_fft_place_of(tiling, slice);
    struct gi_size size = gi_fft_result_size(tiling, place);
    if (y >= size.height)
        return;

    const gi_fft_point *spectrum =
        gi_strided_row(call->in[1].data, tiling->spectrum_strides, slice, y);
    gi_fft_point *line = call->temp.data;
    for (int k = 0; k <= length / 2; k++) {
        gi_fft_point low = spectrum[k], high = spectrum[length - k];
        if (k == 0)
            low.im = high.im = 0;
        gi_fft_split(true, tables.splits[k], &low, &high);
        line[tables.positions[(length - k) % length]] = high;
        line[tables.positions[k]] = low;
    }
    run_inverse(&args->stages, &tables, line);

    enum gi_fft_ending ending = args->finish.ending;
    float *out = gi_strided_row(call->out.data, tiling->image_strides, place.z, place.y + y);
    const float *measured =
        gi_fft_reads_measured(ending)
            ? gi_strided_row(call->in[2].data, args->measured_strides, place.z, place.y + y)
            : NULL;
    for (int i = args->skip, x = place.x; x < place.x + size.width; i++, x++)
        out[x] = gi_fft_end(args->finish, i % 2 ? line[i / 2].im : line[i / 2].re,
                            gi_fft_reads_out(ending) ? out[x] : 0, measured ? measured[x] : 0);
}

void gi_fft_inverse_reference(const struct gi_call *call)
{
    const struct gi_fft_inverse_args *args = call->args;
    each_line(call, args->tiling.step.height, inverse_row);
}

static gi_fft_point *entry_of(const struct gi_fft_lines_args *args, gi_fft_point *first, int entry)
{
    return (gi_fft_point *)((char *)first + (size_t)entry * args->entry_stride);
}

static gi_fft_point *line_of(const struct gi_fft_lines_args *args, void *data, int sheet,
                             int column)
{
    return (gi_fft_point *)((char *)data + gi_fft_sheet_offset(args, sheet)) + column;
}

static void transform_line(const struct gi_call *call, int sheet, int column)
{
    const struct gi_fft_lines_args *args = call->args;
    struct gi_fft_tables tables = gi_fft_tables_in(&call->in[0]);
    int length = args->stages.length;
    gi_fft_point *line = call->temp.data, *stored = line_of(args, call->out.data, sheet, column);

    if (args->direction == GI_FFT_INVERSE) {
        for (int i = 0; i < length; i++)
            line[i] = *entry_of(args, stored, tables.frequencies[i]);
    } else {
        for (int i = 0; i < length; i++) {
            int entry = gi_border_position(args->border, i - args->lead, args->held);
            line[i] = entry == GI_OUTSIDE ? gi_complex_of(0, 0) : *entry_of(args, stored, entry);
        }
        run_forward(&args->stages, &tables, line);
    }
    if (args->direction == GI_FFT_FORWARD) {
        for (int i = 0; i < length; i++)
            *entry_of(args, stored, tables.frequencies[i]) = line[i];
        return;
    }
    if (args->direction != GI_FFT_INVERSE) {
        gi_fft_point *filter = line_of(args, call->in[1].data, sheet % args->sheets, column);
        for (int i = 0; i < length; i++)
            line[i] = gi_complex_multiply(
                line[i], gi_complex_conjugate_if(args->direction == GI_FFT_CORRELATE,
                                                 *entry_of(args, filter, tables.frequencies[i])));
    }
    run_inverse(&args->stages, &tables, line);
    for (int i = 0; i < args->wanted.count; i++)
        *entry_of(args, stored, i) = line[args->wanted.first + i];
}

void gi_fft_lines_reference(const struct gi_call *call)
{
    each_line(call, ((const struct gi_fft_lines_args *)call->args)->width, transform_line);
}

/* The args of every pass start with its stages. On the host a strip has room for the highest
 * frequency of a real row, and for whole vectors past that. */
static struct gi_size temp_size(const void *args, struct gi_size in, int out_rows, bool on_device)
{
    (void)in, (void)out_rows;
    int length = ((const struct gi_fft_stages *)args)->length;
    if (!on_device)
        return (struct gi_size){ 2 * GI_FFT_STRIP * (length + GI_FFT_STRIP), 1 };
    return length > GI_FFT_MAX_SHARED_LENGTH ? (struct gi_size){ 2 * length, GI_FFT_LONG_BLOCKS }
                                             : (struct gi_size){ 0, 0 };
}

/* `reads_samples` spares the back end from making textures, which no pass uses. */
#define PASS(label, paths)                                              \
    {                                                                   \
        .name = (label), .reads_samples = true, .temp_size = temp_size, \
        .cpu = GI_CPU_PATHS(paths), .cuda = GI_CUDA_PATH(paths)         \
    }

const struct gi_kernel gi_fft_forward_kernel = PASS("fft forward", gi_fft_forward);
const struct gi_kernel gi_fft_lines_kernel = PASS("fft lines", gi_fft_lines);
const struct gi_kernel gi_fft_inverse_kernel = PASS("fft inverse", gi_fft_inverse);

#include "core/bench/trial.h"

#include <math.h>

enum {
    TILE_ROWS = 251, /* a prime, so that reading the wrong block of rows gives other pixels */
    BAND_ROWS = 4,   /* the reference of a large window takes tens of milliseconds a row */
    SLOT_OUT = GI_MAX_INPUTS,
    SLOT_TEMP,
};

static size_t host_pitch(int width)
{
    return gi_host_pitch((size_t)width * sizeof(float));
}

/* The buffer as `rows` of a frame of `size`. */
static struct gi_plane host_plane(const struct gi_buffer *buffer, struct gi_size size,
                                  struct gi_rows rows)
{
    return (
        struct gi_plane){ buffer->data, host_pitch(size.width), size.width, size.height, rows, 0 };
}

static bool reserve_host(struct gi_buffer *buffer, struct gi_size size, struct gi_rows rows,
                         struct gi_plane *plane, struct gi_error *err)
{
    if (!gi_buffer_reserve(buffer, host_pitch(size.width) * (size_t)rows.count, err))
        return false;
    *plane = host_plane(buffer, size, rows);
    return true;
}

static bool reserve_queue(struct gi_queue *queue, int slot, struct gi_size size,
                          struct gi_plane *plane, struct gi_error *err)
{
    struct gi_block block = { NULL, 0, (size_t)size.width * sizeof(float), (size_t)size.height };
    if (!queue->api->reserve(queue, slot, &block, err))
        return false;
    *plane = (struct gi_plane){ block.data,  block.pitch,        size.width,
                                size.height, { 0, size.height }, 0 };
    return true;
}

static struct gi_block block_of(const struct gi_plane *plane, struct gi_rows rows)
{
    return (struct gi_block){ gi_plane_row(plane, rows.first), plane->pitch,
                              (size_t)plane->width * sizeof(float), (size_t)rows.count };
}

/* The number of inputs, not counting the weights. */
static int image_count(const struct gi_bench_case *bench_case)
{
    return bench_case->inputs - (bench_case->weights != NULL);
}

static struct gi_plane weights_plane(const struct gi_bench_case *bench_case)
{
    struct gi_size size = bench_case->weights_size;
    return (struct gi_plane){ (void *)bench_case->weights,
                              (size_t)size.width * sizeof(float),
                              size.width,
                              size.height,
                              { 0, size.height },
                              0 };
}

static struct gi_rows tile_rows(const struct gi_trial *trial)
{
    return (struct gi_rows){ 0, GI_MIN(TILE_ROWS, trial->in.height) };
}

/* Values in [0, 1) with 24 random bits, so that a different order of additions changes the sum. */
static bool make_tile(struct gi_trial *trial, int input, struct gi_error *err)
{
    struct gi_plane tile;
    if (!reserve_host(&trial->tiles[input], trial->in, tile_rows(trial), &tile, err))
        return false;
    uint64_t state = (uint64_t)input + 1;
    float *values = tile.data;
    for (size_t i = 0; i < tile.pitch / sizeof(float) * (size_t)tile.rows.count; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u; /* Knuth's MMIX generator */
        values[i] = (float)(int32_t)(state >> 40) * 0x1p-24f;
    }
    return true;
}

static bool gather_input(const struct gi_trial *trial, int input, struct gi_rows rows,
                         struct gi_span columns, struct gi_buffer *buffer, struct gi_plane *plane,
                         struct gi_error *err)
{
    int frames = GI_MAX(trial->bench_case->depth, 1);
    struct gi_size held = { columns.count, trial->in.height };
    if (!reserve_host(buffer, held, (struct gi_rows){ rows.first, rows.count * frames }, plane,
                      err))
        return false;
    struct gi_plane tile = host_plane(&trial->tiles[input], trial->in, tile_rows(trial));
    for (int frame = 0; frame < frames; frame++)
        for (int y = rows.first; y < rows.first + rows.count; y++)
            memcpy(gi_plane_row(plane, y + frame * rows.count),
                   (float *)gi_plane_row(&tile, (y + frame * trial->out.height) % TILE_ROWS) +
                       columns.first,
                   (size_t)columns.count * sizeof(float));
    return true;
}

/* Returns 0x0 if the case needs no temporary plane. */
static struct gi_size temp_size(const struct gi_trial *trial, int out_rows, bool on_device)
{
    const struct gi_kernel *kernel = trial->bench_case->kernel;
    if (!kernel || !kernel->temp_size)
        return (struct gi_size){ 0, 0 };
    int depth = trial->bench_case->depth;
    struct gi_size in = { trial->in.width, depth ? depth : trial->in.height };
    return kernel->temp_size(trial->bench_case->args, in, out_rows, on_device);
}

static bool compute_band(struct gi_trial *trial, int band, struct gi_error *err)
{
    const struct gi_bench_case *bench_case = trial->bench_case;
    const struct gi_kernel *kernel = bench_case->kernel;
    struct gi_rows rows = trial->bands[band];
    struct gi_call call = { .args = bench_case->args,
                            .in_count = bench_case->inputs,
                            .depth = bench_case->depth,
                            .frame_rows = rows.count };
    struct gi_span columns = { 0, trial->in.width };
    if (!kernel)
        return gather_input(trial, 0, rows, columns, &trial->expected[band], &call.out, err);

    if (kernel->columns)
        columns = kernel->columns(call.args, trial->in, rows);
    call.first_column = columns.first;
    struct gi_rows needed = kernel->rows ? kernel->rows(call.args, trial->in, rows) : rows;
    struct gi_size temp = temp_size(trial, rows.count, false);
    struct gi_buffer inputs[GI_MAX_INPUTS] = { 0 }, working = { 0 };
    bool ok = reserve_host(&trial->expected[band], trial->out, rows, &call.out, err);
    if (ok && temp.height > 0)
        ok = reserve_host(&working, temp, (struct gi_rows){ 0, temp.height }, &call.temp, err);
    for (int i = 0; ok && i < image_count(bench_case); i++)
        ok = gather_input(trial, i, needed, columns, &inputs[i], &call.in[i], err);
    if (bench_case->weights)
        call.in[call.in_count - 1] = weights_plane(bench_case);
    if (ok)
        kernel->cpu[GI_SIMD_SCALAR](&call);

    for (int i = 0; i < call.in_count; i++)
        gi_buffer_free(&inputs[i]);
    gi_buffer_free(&working);
    return ok;
}

bool gi_trial_init(struct gi_trial *trial, const struct gi_bench_case *bench_case,
                   struct gi_size size, struct gi_error *err)
{
    int shrink = GI_MAX(bench_case->shrink, 1);
    size = (struct gi_size){ GI_MAX(GI_DIV_UP(size.width, shrink), bench_case->least_side),
                             GI_MAX(GI_DIV_UP(size.height, shrink), bench_case->least_side) };
    /* A stack's frames lie one below another, and a texture has far more columns than rows. */
    if (bench_case->depth)
        size = (struct gi_size){ size.width * 4, GI_DIV_UP(size.height, 4) };
    *trial = (struct gi_trial){ .bench_case = bench_case,
                                .in = { size.width, size.height * GI_MAX(bench_case->depth, 1) },
                                .out = size };
    const struct gi_kernel *kernel = bench_case->kernel;
    const char *misfit =
        kernel && kernel->size ? kernel->size(bench_case->args, size, &trial->out) : NULL;
    if (misfit)
        return gi_fail(err, GI_BAD_USAGE, "%s", misfit);
    for (int i = 0; i < image_count(bench_case); i++)
        if (!make_tile(trial, i, err))
            return false;

    int count = GI_MIN(BAND_ROWS, trial->out.height), last = trial->out.height - count;
    for (int band = 0; band < GI_TRIAL_BANDS; band++) {
        trial->bands[band] = (struct gi_rows){ last * band / (GI_TRIAL_BANDS - 1), count };
        if (!compute_band(trial, band, err))
            return false;
    }
    return gi_buffer_reserve(&trial->actual, host_pitch(trial->out.width) * (size_t)count, err);
}

void gi_trial_free(struct gi_trial *trial)
{
    for (int i = 0; i < GI_MAX_INPUTS; i++)
        gi_buffer_free(&trial->tiles[i]);
    for (int band = 0; band < GI_TRIAL_BANDS; band++)
        gi_buffer_free(&trial->expected[band]);
    gi_buffer_free(&trial->actual);
}

/* Uploads the tile once, and repeats it with copies on the device. */
static bool fill_input(const struct gi_trial *trial, int input, struct gi_queue *queue,
                       const struct gi_plane *plane, struct gi_error *err)
{
    struct gi_plane tile = host_plane(&trial->tiles[input], trial->in, tile_rows(trial));
    bool ok = queue->api->copy(queue, GI_TO_DEVICE, block_of(plane, tile.rows),
                               block_of(&tile, tile.rows), err);
    for (int filled = tile.rows.count; ok && filled < plane->height; filled *= 2) {
        int count = GI_MIN(filled, plane->height - filled);
        ok = queue->api->copy(queue, GI_WITHIN_DEVICE,
                              block_of(plane, (struct gi_rows){ filled, count }),
                              block_of(plane, (struct gi_rows){ 0, count }), err);
    }
    return ok;
}

static bool load_weights(const struct gi_bench_case *bench_case, struct gi_queue *queue,
                         struct gi_call *call, struct gi_error *err)
{
    int slot = call->in_count - 1;
    struct gi_plane weights = weights_plane(bench_case);
    return reserve_queue(queue, slot, bench_case->weights_size, &call->in[slot], err) &&
           queue->api->copy(queue, GI_TO_DEVICE, block_of(&call->in[slot], weights.rows),
                            block_of(&weights, weights.rows), err);
}

static bool poison_bands(struct gi_trial *trial, struct gi_queue *queue, const struct gi_plane *out,
                         struct gi_error *err)
{
    memset(trial->actual.data, 0xff, host_pitch(out->width) * (size_t)trial->bands[0].count);
    for (int band = 0; band < GI_TRIAL_BANDS; band++) {
        struct gi_plane poison = host_plane(&trial->actual, trial->out, trial->bands[band]);
        if (!queue->api->copy(queue, GI_TO_DEVICE, block_of(out, poison.rows),
                              block_of(&poison, poison.rows), err))
            return false;
    }
    return true;
}

bool gi_trial_load(struct gi_trial *trial, struct gi_queue *queue, struct gi_call *call,
                   struct gi_error *err)
{
    *call = (struct gi_call){ .args = trial->bench_case->args,
                              .in_count = trial->bench_case->inputs,
                              .depth = trial->bench_case->depth,
                              .frame_rows = trial->out.height };
    for (int i = 0; i < image_count(trial->bench_case); i++)
        if (!reserve_queue(queue, i, trial->in, &call->in[i], err) ||
            !fill_input(trial, i, queue, &call->in[i], err))
            return false;
    if (trial->bench_case->weights && !load_weights(trial->bench_case, queue, call, err))
        return false;
    struct gi_size temp = temp_size(trial, trial->out.height, !queue->on_host);
    if (temp.height > 0 && !reserve_queue(queue, SLOT_TEMP, temp, &call->temp, err))
        return false;
    return reserve_queue(queue, SLOT_OUT, trial->out, &call->out, err) &&
           poison_bands(trial, queue, &call->out, err) && queue->api->finish(queue, err);
}

bool gi_trial_launch(struct gi_queue *queue, const struct gi_kernel *kernel, struct gi_call *call,
                     struct gi_error *err)
{
    if (kernel)
        return queue->api->launch(queue, kernel, call, err);
    struct gi_block to = block_of(&call->out, call->out.rows);
    struct gi_block from = block_of(&call->in[0], call->out.rows);
    return queue->api->copy(queue, GI_WITHIN_DEVICE, to, from, err);
}

static bool same_pixels(const struct gi_plane *actual, const struct gi_plane *expected,
                        struct gi_error *err)
{
    for (int y = actual->rows.first; y < actual->rows.first + actual->rows.count; y++) {
        const float *got = gi_plane_row(actual, y), *want = gi_plane_row(expected, y);
        for (int x = 0; x < actual->width; x++)
            if (gi_float_bits(got[x]) != gi_float_bits(want[x]) &&
                !(isnan(got[x]) && isnan(want[x])))
                return gi_fail(err, GI_DIFFERENT,
                               "x %d, y %d is %.9g, but the reference gives %.9g", x, y, got[x],
                               want[x]);
    }
    return true;
}

bool gi_trial_check(struct gi_trial *trial, struct gi_queue *queue, const struct gi_call *call,
                    struct gi_error *err)
{
    for (int band = 0; band < GI_TRIAL_BANDS; band++) {
        struct gi_rows rows = trial->bands[band];
        struct gi_plane actual = host_plane(&trial->actual, trial->out, rows);
        struct gi_plane expected = host_plane(&trial->expected[band], trial->out, rows);
        if (!queue->api->copy(queue, GI_TO_HOST, block_of(&actual, rows),
                              block_of(&call->out, rows), err) ||
            !queue->api->finish(queue, err) || !same_pixels(&actual, &expected, err))
            return false;
    }
    return true;
}

double gi_trial_bytes(const struct gi_trial *trial)
{
    double read = (double)trial->in.width * trial->in.height * image_count(trial->bench_case);
    return (read + (double)trial->out.width * trial->out.height) * sizeof(float);
}

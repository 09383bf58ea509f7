#include "tests/c/support/trial.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    POISON = 0x7b, /* every byte of a value that is finite, and huge as float32 and as float64 */
    RANDOM_BANDS = 3,
    OUT_SLOT = GI_MAX_INPUTS,
    TEMP_SLOT,
};

/* A trial on one queue, with its whole frames on the host. */
struct run {
    const struct trial *trial;
    struct random random;
    struct gi_plane in[GI_MAX_INPUTS], expected;
    struct gi_queue *queue;
    const char *queue_name;
    struct gi_rows band;
    struct gi_error err;
};

/* An output plane with a guard row above and below, and guard bytes after each row. */
struct guarded {
    struct gi_block block, host;
    size_t writable_bytes;
    const char *name;
};

#define MUST(run, method, ...)                                        \
    do {                                                              \
        if (!(run)->queue->api->method((run)->queue, __VA_ARGS__))    \
            fail_run(run, "%s failed: %s", #method, (run)->err.text); \
    } while (0)

GI_PRINTF(2) static void fail_run(const struct run *run, const char *format, ...)
{
    const struct trial *trial = run->trial;
    char cause[512];
    va_list list;
    va_start(list, format);
    vsnprintf(cause, sizeof cause, format, list);
    va_end(list);
    fail_msg("%s (%s) on %s, frame %dx%d, seed %llu, rows %d..%d: %s", trial->kernel->name,
             trial->args_text, run->queue_name, trial->size.width, trial->size.height,
             (unsigned long long)trial->seed, run->band.first,
             run->band.first + run->band.count - 1, cause);
}

static size_t sample_bytes(bool f64)
{
    return f64 ? sizeof(double) : sizeof(float);
}

static bool is_f64_input(const struct gi_kernel *kernel, int input)
{
    return kernel->f64_inputs >> input & 1;
}

/* Exactly as long as asked, so that AddressSanitizer sees any step past it. */
static void *poisoned(size_t bytes)
{
    void *memory = NULL;
    assert_int_equal(posix_memalign(&memory, GI_HOST_ALIGN, GI_MAX(bytes, 1)), 0);
    return memset(memory, POISON, bytes);
}

static struct gi_plane whole_plane(struct gi_size size, bool f64, int components)
{
    size_t pitch =
        GI_ROUND_UP(gi_row_samples(size.width, components) * sample_bytes(f64), GI_HOST_ALIGN);
    return (struct gi_plane){ .data = poisoned(pitch * size.height + GI_HOST_ALIGN),
                              .pitch = pitch,
                              .width = size.width,
                              .height = size.height,
                              .rows = { 0, size.height } };
}

static struct gi_size temp_size(const struct trial *trial, int out_rows, bool on_device)
{
    if (!trial->kernel->temp_size)
        return (struct gi_size){ 0, 0 };
    struct gi_size in = { trial->size.width, trial->depth ? trial->depth : trial->size.height };
    return trial->kernel->temp_size(trial->args, in, out_rows, on_device);
}

static struct gi_plane weights_plane(const struct trial *trial)
{
    struct gi_plane plane = whole_plane(trial->weights_size, false, 0);
    size_t width = (size_t)plane.width;
    for (int y = 0; y < plane.height; y++)
        memcpy(gi_plane_row(&plane, y), trial->weights + y * width, width * sizeof(float));
    return plane;
}

static void make_inputs(struct run *run)
{
    const struct trial *trial = run->trial;
    for (int i = 0; i < trial->in_count; i++) {
        bool f64 = is_f64_input(trial->kernel, i);
        struct gi_plane *in = &run->in[i];
        if (gi_is_weights_input(trial->kernel, i, trial->in_count)) {
            *in = weights_plane(trial);
            continue;
        }
        struct gi_size size = { trial->size.width, trial->size.height * GI_MAX(trial->depth, 1) };
        *in = whole_plane(size, f64, i == 0 ? trial->kernel->in_components : 0);
        random_samples(&run->random, in->data, in->pitch * in->height / sample_bytes(f64), f64,
                       trial->reach);
    }
}

static void run_reference(struct run *run)
{
    const struct trial *trial = run->trial;
    struct gi_size size = trial->size;
    if (trial->kernel->size)
        assert_null(trial->kernel->size(trial->args, trial->size, &size));
    struct gi_size results = { size.width, size.height * GI_MAX(trial->result_count, 1) };
    run->expected = whole_plane(results, trial->kernel->f64_output, trial->kernel->out_components);
    run->expected.height = run->expected.rows.count = size.height;
    struct gi_call call = { .args = trial->args,
                            .in_count = trial->in_count,
                            .depth = trial->depth,
                            .frame_rows = trial->size.height,
                            .result_count = trial->result_count,
                            .first_window = trial->first_window,
                            .out = run->expected,
                            .temp = whole_plane(temp_size(trial, size.height, false), false, 0) };
    memcpy(call.in, run->in, sizeof call.in);
    trial->kernel->cpu[GI_SIMD_SCALAR](&call);
    free(call.temp.data);
}

/* What the kernel asks for, and sometimes more. Only rows already off the frame go further off. */
static struct gi_rows rows_to_hold(struct run *run)
{
    const struct trial *trial = run->trial;
    struct gi_rows rows = run->band;
    if (trial->depth)
        return (struct gi_rows){ rows.first, (trial->depth - 1) * trial->size.height + rows.count };
    if (trial->kernel->rows)
        rows = trial->kernel->rows(trial->args, trial->size, run->band);
    int first = rows.first, end = rows.first + rows.count, height = trial->size.height;
    bool cyclic = gi_kernel_access(trial->kernel, trial->args) == GI_ACCESS_CYCLIC;
    if (!cyclic && (first < 0 || end > height))
        fail_run(run, "it asks for rows %d..%d, off the frame", first, end - 1);
    if (random_int(&run->random, 0, 2))
        return rows;
    first -= random_int(&run->random, 0, first < 0 ? 5 : GI_MIN(first, 5));
    end += random_int(&run->random, 0, end > height ? 5 : GI_MIN(height - end, 5));
    return (struct gi_rows){ first, end - first };
}

/* The columns that the kernel asks for, and sometimes more. */
static struct gi_span columns_to_hold(struct run *run)
{
    const struct trial *trial = run->trial;
    if (!trial->kernel->columns)
        return (struct gi_span){ 0, trial->size.width };
    struct gi_span asked = trial->kernel->columns(trial->args, trial->size, run->band);
    if (random_int(&run->random, 0, 1))
        return asked;
    int first = random_int(&run->random, 0, asked.first);
    int end = random_int(&run->random, asked.first + asked.count, trial->size.width);
    return (struct gi_span){ first, end - first };
}

/* Sets `memory` to what the caller frees once the queue has finished. */
static struct gi_plane place_input(struct run *run, int input, struct gi_span columns,
                                   void **memory)
{
    const struct gi_plane *whole = &run->in[input];
    struct gi_plane plane = *whole;
    if (!gi_is_weights_input(run->trial->kernel, input, run->trial->in_count)) {
        plane.width = columns.count;
        plane.rows = rows_to_hold(run);
    }
    size_t sample = sample_bytes(is_f64_input(run->trial->kernel, input));
    size_t row_bytes =
               gi_row_samples(plane.width, input == 0 ? run->trial->kernel->in_components : 0) *
               sample,
           offset = 0;
    if (run->queue->on_host) {
        offset = sample * random_int(&run->random, 0, 7);
        plane.pitch = row_bytes + sample * random_int(&run->random, 0, 3);
    }
    size_t last_row = offset + plane.pitch * (plane.rows.count - 1);
    *memory = poisoned(last_row + row_bytes + GI_HOST_ALIGN);
    plane.data = (char *)*memory + offset;
    for (int y = plane.rows.first; y < plane.rows.first + plane.rows.count; y++) {
        int source = (y % whole->height + whole->height) % whole->height;
        memcpy(gi_plane_row(&plane, y),
               (char *)gi_plane_row(whole, source) + sample * columns.first, row_bytes);
    }
    if (run->queue->on_host)
        return plane;

    struct gi_block host = { plane.data, plane.pitch, plane.pitch, plane.rows.count };
    struct gi_block device = host;
    MUST(run, reserve, input, &device, &run->err);
    MUST(run, copy, GI_TO_DEVICE, device, host, &run->err);
    plane.data = device.data;
    plane.pitch = device.pitch;
    return plane;
}

/* How far the last of a rolling kernel's results lies below the first. */
static int later_result_rows(const struct trial *trial)
{
    return GI_MAX(trial->result_count - 1, 0) * trial->size.height;
}

/* Points `plane`, whose width and rows are set, at poisoned memory of the queue. */
static struct guarded guard(struct run *run, int slot, struct gi_plane *plane, bool f64)
{
    int components = slot == OUT_SLOT ? run->trial->kernel->out_components : 0;
    size_t writable =
        GI_ROUND_UP(gi_row_samples(plane->width, components) * sample_bytes(f64), GI_HOST_ALIGN);
    size_t row_bytes = writable + GI_HOST_ALIGN, rows = plane->rows.count + 2;
    if (slot == OUT_SLOT)
        rows += later_result_rows(run->trial);
    struct gi_block host = { poisoned(row_bytes * rows), row_bytes, row_bytes, rows }, block = host;
    MUST(run, reserve, slot, &block, &run->err);
    MUST(run, copy, GI_TO_DEVICE, block, host, &run->err);
    plane->data = (char *)block.data + block.pitch;
    plane->pitch = block.pitch;
    return (struct guarded){ block, host, writable, slot == OUT_SLOT ? "output" : "temp" };
}

static const unsigned char *host_row(const struct guarded *guarded, size_t row)
{
    return (const unsigned char *)guarded->host.data + row * guarded->host.pitch;
}

static void fetch_and_check_guards(struct run *run, const struct guarded *guarded)
{
    MUST(run, copy, GI_TO_HOST, guarded->host, guarded->block, &run->err);
    MUST(run, finish, &run->err);
    for (size_t row = 0; row < guarded->host.rows; row++) {
        bool is_guard = row == 0 || row == guarded->host.rows - 1;
        for (size_t i = is_guard ? 0 : guarded->writable_bytes; i < guarded->host.row_bytes; i++)
            if (host_row(guarded, row)[i] != POISON)
                fail_run(run, "it wrote outside its %s, at byte %zu of row %d", guarded->name, i,
                         (int)row - 1);
    }
}

static double sample_at(const void *row, int x, bool f64)
{
    return f64 ? ((const double *)row)[x] : ((const float *)row)[x];
}

static void compare(const struct run *run, const struct guarded *out, bool said_finite)
{
    bool f64 = run->trial->kernel->f64_output;
    int width = run->expected.width;
    for (int i = 0; i < run->band.count + later_result_rows(run->trial); i++) {
        int y = run->band.first + i;
        if (i % run->expected.height >= run->band.count)
            continue;
        for (int x = 0; x < gi_row_samples(width, run->trial->kernel->out_components); x++) {
            if (x % gi_component_start(width, 1) >= width)
                continue;
            double got = sample_at(host_row(out, i + 1), x, f64);
            double expected = sample_at(gi_plane_row(&run->expected, y), x, f64);
            if (memcmp(&got, &expected, sizeof got) && !(isnan(got) && isnan(expected)))
                fail_run(run, "pixel x=%d y=%d is %.9g (%a), not %.9g (%a)", x, y, got, got,
                         expected, expected);
            if (said_finite && !isfinite(got))
                fail_run(run, "pixel x=%d y=%d is %g, yet all were said to be finite", x, y, got);
        }
    }
}

static void check_band(struct run *run, struct gi_rows band)
{
    const struct trial *trial = run->trial;
    struct gi_size temp = temp_size(trial, band.count, !run->queue->on_host);
    bool is_finite = false;
    struct gi_call call = {
        .args = trial->args,
        .in_count = trial->in_count,
        .depth = trial->depth,
        .frame_rows = trial->size.height,
        .result_count = trial->result_count,
        .first_window = trial->first_window,
        .is_finite = &is_finite,
        .out = { .width = run->expected.width, .height = run->expected.height, .rows = band },
        .temp = { .width = temp.width, .height = temp.height, .rows = { 0, temp.height } },
    };
    void *memory[GI_MAX_INPUTS] = { 0 };
    run->band = band;
    struct gi_span columns = columns_to_hold(run);
    call.first_column = columns.first;
    for (int i = 0; i < trial->in_count; i++)
        call.in[i] = place_input(run, i, columns, &memory[i]);
    struct guarded out = guard(run, OUT_SLOT, &call.out, trial->kernel->f64_output);
    struct guarded scratch = guard(run, TEMP_SLOT, &call.temp, false);

    MUST(run, launch, trial->kernel, &call, &run->err);
    fetch_and_check_guards(run, &out);
    fetch_and_check_guards(run, &scratch);
    compare(run, &out, is_finite);

    free(out.host.data);
    free(scratch.host.data);
    for (int i = 0; i < trial->in_count; i++)
        free(memory[i]);
}

/* One from the top, one to the bottom, and the rest anywhere. */
static void check_random_bands(struct run *run, int most_rows)
{
    int height = run->expected.height;
    for (int i = 0; i < RANDOM_BANDS; i++) {
        int count = random_int(&run->random, 1, GI_MIN(height, most_rows));
        int first = random_int(&run->random, i == 1 ? height - count : 0, i ? height - count : 0);
        check_band(run, (struct gi_rows){ first, count });
    }
}

void skip_without_queues(const struct queues *queues)
{
    if (queues->count)
        return;
    const char *required = getenv("GPUIMG_REQUIRE_GPU");
    if (required && !strcmp(required, "1"))
        fail_msg("GPUIMG_REQUIRE_GPU is set, but %s", queues->why_none.text);
    skip();
}

void trial_check(void **state, const struct trial *trial)
{
    const struct queues *queues = *state;
    skip_without_queues(queues);
    struct run run = { .trial = trial, .random = { trial->seed } };
    make_inputs(&run);
    run_reference(&run);
    for (int i = 0; i < queues->count; i++) {
        run.queue = queues->queue[i];
        run.queue_name = queues->name[i];
        /* The reference is slow, and has done the whole frame already. */
        bool is_reference = run.queue->on_host && i == GI_SIMD_SCALAR;
        if (!is_reference)
            check_band(&run, (struct gi_rows){ 0, run.expected.height });
        check_random_bands(&run, is_reference ? 2 : run.expected.height);
    }
    free(run.expected.data);
    for (int i = 0; i < trial->in_count; i++)
        free(run.in[i].data);
}

int trial_count(int usual)
{
    const char *scale = getenv("GPUIMG_TRIALS");
    return scale ? (int)fmax(usual * strtod(scale, NULL), 1) : usual;
}

static struct queues *new_queues(void **state)
{
    *state = calloc(1, sizeof(struct queues));
    assert_non_null(*state);
    return *state;
}

static void add_queue(struct queues *queues, struct gi_queue *queue, const char *name)
{
    if (!queue)
        fail_msg("no queue for %s: %s", name, queues->why_none.text);
    queues->queue[queues->count] = queue;
    queues->name[queues->count++] = name;
}

int trial_open_cpu(void **state)
{
    struct queues *queues = new_queues(state);
    for (enum gi_simd_level level = GI_SIMD_SCALAR; level <= gi_simd_supported(); level++)
        add_queue(queues, gi_cpu_queue(level), gi_simd_names[level]);
    return 0;
}

int trial_open_gpu(void **state)
{
    struct queues *queues = new_queues(state);
    struct gi_error *err = &queues->why_none;
    int count;
    uint64_t free_bytes;
    if (!gi_gpu_count(&count, err))
        return 0;
    if (!gi_gpu_start(0, &free_bytes, err))
        fail_msg("%s", err->text);
    add_queue(queues, gi_gpu_queue(0, GI_READS_TEXTURE, NULL, err), "the GPU with texture reads");
    add_queue(queues, gi_gpu_queue(0, GI_READS_GLOBAL, NULL, err), "the GPU with global reads");
    return 0;
}

int trial_close(void **state)
{
    struct queues *queues = *state;
    for (int i = 0; i < queues->count; i++)
        queues->queue[i]->api->destroy(queues->queue[i]);
    free(queues);
    return 0;
}

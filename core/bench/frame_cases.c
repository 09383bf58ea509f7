#include "core/bench/frame_cases.h"

#include <strings.h>

#include "core/base/memory.h"
#include "core/base/text.h"
#include "kernels/deconvolve/deconvolve.h"
#include "kernels/fft/convolve_fft.h"
#include "kernels/fft/fft.h"
#include "kernels/objects/ops.h"

enum {
    /* The scalar reference is slow, so a case of noise is checked on frames no larger than this. */
    CHECKED_SIDE = 24,
    CHECKED_DEPTH = 3,
    /* The most volumes that a case holds: input, result, working memory and the host's samples. */
    VOLUMES_HELD = 5,
};

struct round_trip {
    struct gi_fft fft;
    struct gi_volume spectra;
};

static void prepare_round_trip(const void *args, const struct gi_frame_shapes *shapes,
                               struct gi_scratch *scratch, void *work)
{
    (void)args;
    struct round_trip *trip = work;
    trip->fft =
        gi_fft_prepare(scratch, (struct gi_extent){ shapes->in->width, shapes->in->height, 1 });
    trip->spectra = gi_fft_spectra(scratch, &trip->fft, shapes->depth[0]);
}

static void run_round_trip(struct gi_frame_call *call)
{
    const struct round_trip *trip = call->work;
    int count = call->shapes.depth[0];
    gi_fft_begin(call, &trip->fft);
    gi_fft_forward(call, &trip->fft, trip->spectra, gi_volume_of_frames(call->in[0], count, 0));
    gi_fft_inverse(call, &trip->fft, gi_volume_of_frames(call->out, count, 0), trip->spectra);
}

static const struct gi_frame_op round_trip_op = {
    .name = "fft",
    .use = GI_GROUP_TO_EACH,
    .work_size = sizeof(struct round_trip),
    .prepare = prepare_round_trip,
    .run = run_round_trip,
};

static const struct gi_convolve_fft_args convolve_args = { .border = GI_BORDER_CLAMP };
static const struct gi_deconvolve_args deconvolve_args = { .iterations = 20,
                                                           .border = GI_BORDER_SYMMETRIC };

static const struct gi_label_args label_args = { .diagonal = true };
static const struct gi_label_args split_args = { .diagonal = true,
                                                 .fill_holes = true,
                                                 .split = 0.5 };

/* A disc in each cell of a grid, with a hashed place and radius. bench/objects.py draws the same.
 */
static void draw_discs(float *samples, struct gi_size size)
{
    enum { CELL = 32 };
    for (int y = 0; y < size.height; y++) {
        for (int x = 0; x < size.width; x++) {
            uint32_t bits = ((uint32_t)(y / CELL) * 65536 + (uint32_t)(x / CELL)) * 2654435761u;
            int dx = x % CELL - 13 - (int)((bits >> 8) % 7),
                dy = y % CELL - 13 - (int)((bits >> 14) % 7);
            int radius = 6 + (int)((bits >> 20) % 7);
            *samples++ = dx * dx + dy * dy <= radius * radius ? 1 : 0;
        }
    }
}

const struct gi_bench_frame_case gi_bench_frame_cases[] = {
    { "fft and inverse", "fft", &round_trip_op, .side = 2048, .gpu_batch = 16 },
    { "convolve 65 by fft", "fft", &gi_convolve_fft_op, &convolve_args, .side = 2048,
      .weights_size = { 65, 65 } },
    { "deconvolve 128", "deconvolve", &gi_deconvolve_volume_op, &deconvolve_args, .side = 1024,
      .depth = 128, .weights_size = { 33, 33 } },
    { "label", "label", &gi_label_op, &label_args, .side = 2048, .draw = draw_discs },
    { "label, fill, split", "label", &gi_label_op, &split_args, .side = 2048, .draw = draw_discs },
    { "distance", "distance", &gi_distance_op, .side = 2048, .draw = draw_discs },
    { 0 },
};

const struct gi_bench_frame_case *gi_bench_frame_case_of(const char *op)
{
    for (const struct gi_bench_frame_case *next = gi_bench_frame_cases; op && next->label; next++)
        if (strcasecmp(op, next->op) == 0)
            return next;
    return NULL;
}

static size_t sample_count(const struct gi_host_frames *frames)
{
    return (size_t)frames->shape.width * (size_t)frames->shape.height * (size_t)frames->count;
}

/* Both inputs take their samples from the start of `samples`. */
static struct gi_frame_task task_of(const struct gi_bench_frame_case *bench_case,
                                    struct gi_size size, int depth, const float *samples)
{
    struct gi_size weights = bench_case->weights_size;
    int slices = bench_case->depth ? weights.height : weights.height > 0;
    return (struct gi_frame_task){
        bench_case->frame_op,
        bench_case->args,
        { { { size.width, size.height, 1 }, depth, samples },
          { { weights.width, weights.height, 1 }, slices, samples } },
    };
}

static void *result_of(const struct gi_frame_task *task, struct gi_queue *queue, size_t *bytes,
                       struct gi_error *err)
{
    struct gi_frame_trial trial;
    void *result = NULL;
    if (gi_frame_trial_open(&trial, task, queue, 1, err)) {
        gi_frame_trial_start(&trial);
        result = gi_frame_trial_result(&trial, bytes);
    }
    gi_frame_trial_close(&trial);
    return result;
}

/* This is also the warm-up, which loads the kernels' code. */
static bool check(struct gi_frame_task task, bool in_full, struct gi_queue *queue,
                  struct gi_error *err)
{
    for (int i = 0; i < 2 && !in_full; i++) {
        struct gi_host_frames *frames = &task.in[i];
        frames->shape.width = GI_MIN(frames->shape.width, CHECKED_SIDE);
        frames->shape.height = GI_MIN(frames->shape.height, CHECKED_SIDE);
        frames->count = GI_MIN(frames->count, CHECKED_DEPTH);
    }
    size_t bytes = 0;
    struct gi_queue *reference = gi_cpu_queue(GI_SIMD_SCALAR);
    void *expected = result_of(&task, reference, &bytes, err);
    void *got = expected ? result_of(&task, queue, &bytes, err) : NULL;
    bool ok = got && (gi_frame_results_differ(task.op, got, expected, bytes) < 0 ||
                      gi_fail(err, GI_DIFFERENT, "it differs from the scalar reference"));
    reference->api->destroy(reference);
    free(expected);
    free(got);
    return ok;
}

static bool start_trial(void *context, struct gi_error *err)
{
    (void)err; /* the trial has the same one */
    struct gi_frame_trial *trial = context;
    gi_frame_trial_start(trial);
    return !trial->runner.failed;
}

static bool check_and_time(const struct gi_frame_task *task, bool in_full, struct gi_queue *queue,
                           struct gi_bench_row *row, struct gi_error *err)
{
    if (!check(*task, in_full, queue, err))
        return false;
    struct gi_frame_trial trial;
    bool ok = gi_frame_trial_open(&trial, task, queue, 1, err) &&
              gi_bench_time(queue, start_trial, &trial, row, err);
    gi_frame_trial_close(&trial);
    return ok;
}

bool gi_bench_measure_frames(const struct gi_bench_frame_case *bench_case, struct gi_size size,
                             struct gi_queue *queue, uint64_t budget, struct gi_bench_row *row,
                             struct gi_error *err)
{
    int batch = queue->on_host ? 1 : GI_MAX(bench_case->gpu_batch, 1);
    struct gi_frame_task task = task_of(bench_case, size, GI_MAX(bench_case->depth, batch), NULL);
    size_t count = GI_MAX(sample_count(&task.in[0]), sample_count(&task.in[1]));
    uint64_t needed = VOLUMES_HELD * count * sizeof(float);
    struct gi_buffer buffer = { 0 };
    bool timed = (needed <= budget || gi_fail(err, GI_BAD_USAGE, "it needs %s of memory",
                                              gi_size_label(needed).chars)) &&
                 gi_buffer_reserve(&buffer, count * sizeof(float), err);
    if (timed) {
        float *samples = buffer.data;
        uint32_t state = 1;
        for (size_t i = 0; i < count; i++, state = state * 1664525 + 1013904223)
            samples[i] = (float)(state >> 20) + 1;
        if (bench_case->draw)
            bench_case->draw(samples, size);
        task.in[0].samples = task.in[1].samples = samples;
        timed = check_and_time(&task, bench_case->draw != NULL, queue, row, err);
    }
    gi_buffer_free(&buffer);
    if (timed) {
        row->bytes_per_second =
            2.0 * (double)sample_count(&task.in[0]) * sizeof(float) / row->seconds;
        row->seconds /= batch;
    }
    return gi_bench_conclude(timed, row, err);
}

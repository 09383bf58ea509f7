#include "core/bench/bench.h"

#include <stdio.h>

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/bench/frame_cases.h"

enum {
    GPU_SIDE = 16384, /* far past any L2 cache */
    CPU_SIDE = 2048,  /* a camera's frame */
    MIN_SIDE = 256,
    /* The most that a case holds: two inputs, their cudaArray copies, and the output. */
    FRAMES_HELD = 5,
};

/* A queue, and the name of its read path or vector level. */
struct variant {
    const char *name;
    struct gi_queue *queue;
};

/* A CPU has one variant. A GPU has two: texture reads, then global reads. */
struct device {
    struct variant variants[2];
    int variant_count;
    uint64_t free_bytes;
};

static void open_cpu(const struct gi_settings *settings, struct device *device,
                     struct gi_bench_report *report)
{
    snprintf(report->device, sizeof report->device, "cpu");
    snprintf(report->name, sizeof report->name, "one core");
    device->variants[device->variant_count++] =
        (struct variant){ gi_simd_names[settings->simd], gi_cpu_queue(settings->simd) };
    device->free_bytes = gi_usable_memory();
}

static bool open_gpu(int gpu, struct device *device, struct gi_bench_report *report,
                     struct gi_error *err)
{
    static const char *const names[] = {
        [GI_READS_TEXTURE] = "pitch-linear texture", [GI_READS_GLOBAL] = "global"
    };
    struct gi_gpu_info info;
    if (!gi_gpu_start(gpu, &device->free_bytes, err) || !gi_gpu_describe(gpu, &info, err))
        return false;
    snprintf(report->device, sizeof report->device, "cuda:%d", gpu);
    snprintf(report->name, sizeof report->name, "%s", info.name);
    for (enum gi_reads reads = GI_READS_TEXTURE; reads <= GI_READS_GLOBAL; reads++) {
        struct gi_queue *queue = gi_gpu_queue(gpu, reads, NULL, err);
        if (!queue)
            return false;
        device->variants[device->variant_count++] = (struct variant){ names[reads], queue };
    }
    return true;
}

static uint64_t bytes_needed(struct gi_size size)
{
    uint64_t pitch = gi_device_pitch((size_t)size.width * sizeof(float));
    return FRAMES_HELD * pitch * (uint64_t)size.height;
}

static bool choose_size(struct gi_size *size, int side, uint64_t budget, struct gi_error *err)
{
    if (size->width == 0) {
        *size = (struct gi_size){ side, side };
        while (bytes_needed(*size) > budget && size->width > MIN_SIDE)
            *(size->height == size->width ? &size->height : &size->width) /= 2;
    }
    if (bytes_needed(*size) <= budget)
        return true;
    return gi_fail(err, GI_BAD_DEVICE,
                   "frames of %dx%d need %s of memory, and %s may be used; try a smaller --size",
                   size->width, size->height, gi_size_label(bytes_needed(*size)).chars,
                   gi_size_label(budget).chars);
}

static bool add_row(struct gi_bench_report *report, struct gi_trial *trial, struct variant variant,
                    const struct gi_study *study, struct gi_error *err)
{
    struct gi_bench_row *row = GI_APPEND(report->rows, report->row_count);
    row->label = trial->bench_case->label;
    row->op = trial->bench_case->op;
    row->variant = variant.name;
    return gi_bench_measure(trial, variant.queue, study, row, err) ||
           gi_error_wrap(err, "%s, %s:", row->label, row->variant);
}

static bool add_rows(struct gi_bench_report *report, struct gi_trial *trial,
                     const struct device *device, struct gi_error *err)
{
    struct gi_queue *plain = device->variants[device->variant_count - 1].queue;
    if (!trial->bench_case->kernel)
        return add_row(report, trial,
                       (struct variant){ plain->on_host ? "memcpy" : "cudaMemcpy", plain }, NULL,
                       err);

    for (int i = 0; i < device->variant_count; i++)
        if (!add_row(report, trial, device->variants[i], NULL, err))
            return false;
    const struct gi_study *study = plain->on_host ? NULL : trial->bench_case->studies;
    for (; study && study->name; study++)
        if (!add_row(report, trial, (struct variant){ study->name, plain }, study, err))
            return false;
    return true;
}

static bool run_case(struct gi_bench_report *report, const struct gi_bench_case *bench_case,
                     const struct device *device, struct gi_error *err)
{
    struct gi_bench_case prepared = *bench_case;
    if (prepared.prepare)
        prepared.prepare(&prepared);
    struct gi_trial trial;
    bool ok = gi_trial_init(&trial, &prepared, report->size, err)
                  ? add_rows(report, &trial, device, err)
                  : gi_error_wrap(err, "%s:", bench_case->label);
    gi_trial_free(&trial);
    return ok;
}

/* Frame operations make no use of textures, so they have one variant. */
static bool run_frame_case(struct gi_bench_report *report,
                           const struct gi_bench_frame_case *bench_case,
                           const struct device *device, uint64_t budget, struct gi_error *err)
{
    struct variant variant = device->variants[device->variant_count - 1];
    struct gi_bench_row *row = GI_APPEND(report->rows, report->row_count);
    *row = (struct gi_bench_row){ .label = bench_case->label,
                                  .op = bench_case->op,
                                  .variant = variant.name };
    return gi_bench_measure_frames(bench_case, report->size, variant.queue, budget, row, err) ||
           gi_error_wrap(err, "%s:", row->label);
}

bool gi_bench_run(const struct gi_settings *settings, bool on_gpu, const char *op,
                  struct gi_size size, struct gi_bench_report *report, struct gi_error *err)
{
    *report = (struct gi_bench_report){ .size = size };
    struct device device = { 0 };
    bool ok = true;
    if (on_gpu)
        ok = open_gpu(settings->gpu, &device, report, err);
    else
        open_cpu(settings, &device, report);

    uint64_t budget = GI_MIN(device.free_bytes, settings->memory_bytes);
    const struct gi_bench_frame_case *frame_cases = gi_bench_frame_case_of(op);
    int side = on_gpu ? GPU_SIDE : CPU_SIDE;
    ok = ok && choose_size(&report->size, frame_cases ? frame_cases->side : side, budget, err) &&
         run_case(report, &gi_bench_copy, &device, err);
    for (const struct gi_bench_case *next = gi_bench_cases; ok && next->label; next++)
        if (gi_bench_case_matches(next, op))
            ok = run_case(report, next, &device, err);
    for (const struct gi_bench_frame_case *next = frame_cases;
         ok && next && gi_bench_frame_case_of(next->op) == frame_cases; next++)
        ok = run_frame_case(report, next, &device, budget, err);

    for (int i = 0; i < device.variant_count; i++)
        device.variants[i].queue->api->destroy(device.variants[i].queue);
    return ok;
}

void gi_bench_report_free(struct gi_bench_report *report)
{
    for (int i = 0; i < report->row_count; i++)
        free(report->rows[i].reason);
    free(report->rows);
}

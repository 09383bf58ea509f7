#include "core/bench/frame_trial.h"

#include <math.h>

#include "core/base/memory.h"

static size_t plane_samples(struct gi_shape shape)
{
    return (size_t)shape.width * (size_t)shape.height;
}

static bool whole_frame_as_band(struct gi_frame_call *call, gi_band_visitor *visit, void *context)
{
    visit(call, call->in[0], context);
    return call->wait(call);
}

static void take_memory(struct gi_frame_trial *trial, const struct gi_frame_shapes *shapes,
                        void *work)
{
    const struct gi_frame_op *op = trial->task->op;
    for (int i = 0; i < shapes->in_count; i++)
        gi_arena_images(&trial->arena, shapes->in[i], shapes->depth[i], trial->in[i]);
    if (!op->columns)
        gi_arena_images(&trial->arena, trial->out_shape, trial->out_count, trial->out);
    memset(work, 0, op->work_size);
    if (op->prepare)
        op->prepare(trial->task->args, shapes, &trial->arena.scratch, work);
}

static void upload(struct gi_frame_call *call, const struct gi_image *images,
                   const struct gi_host_frames *frames)
{
    const float *samples = frames->samples;
    for (int i = 0; i < frames->count; i++) {
        for (int channel = 0; channel < frames->shape.channels; channel++) {
            call->upload(call, gi_image_plane(&images[i], channel), samples,
                         (size_t)frames->shape.width * sizeof(float));
            samples += plane_samples(frames->shape);
        }
    }
}

bool gi_frame_trial_open(struct gi_frame_trial *trial, const struct gi_frame_task *task,
                         struct gi_queue *queue, int threads, struct gi_error *err)
{
    const struct gi_frame_op *op = task->op;
    *trial = (struct gi_frame_trial){
        .task = task,
        .arena = gi_arena_counter(!queue->on_host, threads),
        .out_shape = task->in[0].shape,
        .out_count = op->use == GI_GROUP_TO_EACH ? task->in[0].count : 1,
    };
    gi_frame_runner_init(&trial->runner, &trial->arena);
    struct gi_frame_call *call = &trial->runner.call;
    for (int i = 0; i < GI_MAX_INPUTS && task->in[i].count > 0; i++) {
        call->shapes.in[i] = task->in[i].shape;
        call->shapes.depth[i] = task->in[i].count;
        call->shapes.in_count++;
        call->in[i] = trial->in[i] = GI_NEW(struct gi_image, task->in[i].count);
    }
    call->args = task->args;
    call->work = GI_NEW(char, op->work_size + 1);
    call->out = trial->out = GI_NEW(struct gi_image, trial->out_count);
    call->each_band = whole_frame_as_band;
    trial->runner.records = GI_NEW(struct gi_records, trial->out_count);
    const char *misfit = op->shape ? op->shape(task->args, &call->shapes, &trial->out_shape) : NULL;
    if (misfit)
        return gi_fail(err, GI_BAD_USAGE, "%s", misfit);

    take_memory(trial, &call->shapes, call->work);
    if (!gi_arena_open(&trial->arena, queue, (struct gi_arena_slots){ 0, 1, 0, 1 }, err))
        return false;
    take_memory(trial, &call->shapes, call->work);
    if (trial->arena.failed)
        return false;
    for (int i = 0; i < call->shapes.in_count; i++)
        upload(call, call->in[i], &task->in[i]);
    return call->wait(call);
}

void gi_frame_trial_start(struct gi_frame_trial *trial)
{
    const struct gi_frame_op *op = trial->task->op;
    for (int i = 0; op->columns && i < trial->out_count; i++) {
        trial->runner.records[i].count = 0;
        trial->runner.records[i].column_count = op->columns(trial->task->args).count;
    }
    op->run(&trial->runner.call);
}

static void *gather_records(const struct gi_frame_trial *trial, size_t *bytes)
{
    char *values = GI_NEW(char, 1);
    for (int i = 0; i < trial->out_count; i++) {
        const struct gi_records *records = &trial->runner.records[i];
        size_t added = records->count * (size_t)records->column_count * sizeof(double);
        if (added == 0)
            continue;
        values = gi_resize(values, *bytes + added, 1);
        memcpy(values + *bytes, records->values, added);
        *bytes += added;
    }
    return values;
}

static void *download_frames(struct gi_frame_trial *trial, size_t *bytes)
{
    struct gi_frame_call *call = &trial->runner.call;
    struct gi_shape shape = trial->out_shape;
    int planes = trial->out_count * shape.channels;
    float *samples = GI_NEW(float, plane_samples(shape) * (size_t)planes);
    for (int i = 0; i < planes; i++)
        call->download(call, samples + plane_samples(shape) * (size_t)i,
                       gi_image_plane(&trial->out[i / shape.channels], i % shape.channels),
                       (size_t)shape.width * sizeof(float));
    *bytes = plane_samples(shape) * (size_t)planes * sizeof(float);
    return samples;
}

void *gi_frame_trial_result(struct gi_frame_trial *trial, size_t *bytes)
{
    *bytes = 0;
    void *result =
        trial->task->op->columns ? gather_records(trial, bytes) : download_frames(trial, bytes);
    if (trial->runner.call.wait(&trial->runner.call))
        return result;
    free(result);
    return NULL;
}

void gi_frame_trial_close(struct gi_frame_trial *trial)
{
    if (trial->arena.queue)
        trial->arena.queue->api->release(trial->arena.queue);
    for (int i = 0; i < GI_MAX_INPUTS; i++)
        free(trial->in[i]);
    for (int i = 0; i < trial->out_count; i++)
        free(trial->runner.records[i].values);
    free(trial->runner.records);
    free(trial->runner.call.work);
    free(trial->out);
}

int64_t gi_frame_results_differ(const struct gi_frame_op *op, const void *a, const void *b,
                                size_t bytes)
{
    size_t size = op->columns ? sizeof(double) : sizeof(float);
    for (size_t i = 0; i < bytes / size; i++) {
        if (memcmp((const char *)a + i * size, (const char *)b + i * size, size) == 0)
            continue;
        bool are_nan = op->columns ? isnan(((const double *)a)[i]) && isnan(((const double *)b)[i])
                                   : isnan(((const float *)a)[i]) && isnan(((const float *)b)[i]);
        if (!are_nan)
            return (int64_t)i;
    }
    return -1;
}

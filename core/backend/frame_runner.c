#include "core/backend/frame_runner.h"

#include <assert.h>
#include <stdatomic.h>

#include "core/base/memory.h"
#include "core/base/threads.h"

/* Fewer samples are done before another thread has started. */
enum { SAMPLES_WORTH_THREADS = 1 << 17 };

static struct gi_frame_runner *runner_of(struct gi_frame_call *call)
{
    return (struct gi_frame_runner *)call;
}

static bool is_running(struct gi_frame_runner *runner)
{
    runner->failed |= runner->is_stopping && runner->is_stopping(runner);
    return !runner->failed;
}

struct split_launch {
    const struct gi_arena *arena;
    const struct gi_kernel *kernel;
    const struct gi_call *call;
    int part_rows;
    struct gi_plane temp; /* of each part */
};

static bool launch_part(const struct split_launch *split, size_t number)
{
    const struct gi_arena *arena = split->arena;
    struct gi_call part = *split->call;
    int skipped = (int)number * split->part_rows;
    if (part.out.data)
        part.out.data = gi_plane_row(&part.out, part.out.rows.first + skipped);
    part.out.rows = (struct gi_rows){ part.out.rows.first + skipped,
                                      GI_MIN(split->part_rows, part.out.rows.count - skipped) };
    size_t temp_bytes = split->temp.pitch * (size_t)split->temp.height;
    if (temp_bytes > 0) {
        assert((number + 1) * temp_bytes <= arena->temp_bytes);
        part.temp = split->temp;
        part.temp.data = arena->temp + number * temp_bytes;
    }
    return arena->queue->api->launch(arena->queue, split->kernel, &part, arena->err);
}

/* A launch on the CPU has no state, and cannot fail. */
static void launch_part_on_cpu(void *split, size_t number)
{
    launch_part(split, number);
}

static void launch(struct gi_frame_call *frame_call, const struct gi_kernel *kernel,
                   const struct gi_call *call)
{
    struct gi_frame_runner *runner = runner_of(frame_call);
    int rows = call->out.rows.count;
    if (!is_running(runner) || rows == 0)
        return;
    bool splits =
        !frame_call->on_device && !call->counts &&
        (int64_t)rows * GI_MAX(call->out.width, call->in[0].width) >= SAMPLES_WORTH_THREADS;
    struct split_launch split = { runner->arena, kernel, call,
                                  .part_rows = GI_DIV_UP(rows, splits ? frame_call->threads : 1) };
    split.temp =
        gi_arena_temp(runner->arena, kernel, call->args,
                      (struct gi_size){ call->in[0].width, call->in[0].height }, split.part_rows);
    if (split.part_rows == rows)
        runner->failed = !launch_part(&split, 0);
    else
        gi_parallel_for(frame_call->threads, (size_t)GI_DIV_UP(rows, split.part_rows),
                        launch_part_on_cpu, &split);
}

static struct gi_block block_of(struct gi_plane plane, size_t row_bytes)
{
    return (struct gi_block){ plane.data, plane.pitch, row_bytes, (size_t)plane.rows.count };
}

static struct gi_block host_block(const void *host, struct gi_plane plane, size_t row_bytes)
{
    return (struct gi_block){ (void *)host, row_bytes, row_bytes, (size_t)plane.rows.count };
}

static void transfer(struct gi_frame_call *call, enum gi_direction direction, struct gi_block to,
                     struct gi_block from)
{
    struct gi_frame_runner *runner = runner_of(call);
    struct gi_queue *queue = runner->arena->queue;
    if (is_running(runner) && from.row_bytes * from.rows > 0)
        runner->failed = !queue->api->copy(queue, direction, to, from, runner->arena->err);
}

static void clear(struct gi_frame_call *call, struct gi_plane plane, size_t row_bytes)
{
    struct gi_frame_runner *runner = runner_of(call);
    struct gi_queue *queue = runner->arena->queue;
    if (is_running(runner) && row_bytes > 0 && plane.rows.count > 0)
        runner->failed = !queue->api->clear(queue, block_of(plane, row_bytes), runner->arena->err);
}

static void copy(struct gi_frame_call *call, struct gi_plane to, struct gi_plane from,
                 size_t row_bytes)
{
    transfer(call, GI_WITHIN_DEVICE, block_of(to, row_bytes), block_of(from, row_bytes));
}

static void upload(struct gi_frame_call *call, struct gi_plane plane, const void *host,
                   size_t row_bytes)
{
    transfer(call, GI_TO_DEVICE, block_of(plane, row_bytes), host_block(host, plane, row_bytes));
}

static void download(struct gi_frame_call *call, void *host, struct gi_plane plane,
                     size_t row_bytes)
{
    transfer(call, GI_TO_HOST, host_block(host, plane, row_bytes), block_of(plane, row_bytes));
}

static bool wait(struct gi_frame_call *call)
{
    struct gi_frame_runner *runner = runner_of(call);
    struct gi_queue *queue = runner->arena->queue;
    if (is_running(runner))
        runner->failed = !queue->api->finish(queue, runner->arena->err);
    return !runner->failed;
}

struct loop {
    void (*body)(void *context, size_t item, int thread);
    void *context;
    size_t count;
    atomic_size_t next;
};

static void take_items(void *context, int thread)
{
    struct loop *loop = context;
    for (size_t item = loop->next++; item < loop->count; item = loop->next++)
        loop->body(loop->context, item, thread);
}

static void parallel(struct gi_frame_call *call, size_t count,
                     void (*body)(void *context, size_t item, int thread), void *context)
{
    struct loop loop = { .body = body, .context = context, .count = count };
    if (is_running(runner_of(call)))
        gi_run_threads((int)GI_MIN((size_t)call->threads, count), take_items, &loop);
}

static double *add_records(struct gi_frame_call *call, int result, size_t count)
{
    struct gi_records *records = &runner_of(call)->records[result];
    size_t used = records->count * (size_t)records->column_count;
    size_t added = count * (size_t)records->column_count;
    records->values = gi_resize(records->values, GI_MAX(used + added, 1), sizeof(double));
    records->count += count;
    return memset(records->values + used, 0, added * sizeof(double));
}

static void fail(struct gi_frame_call *call, const char *cause)
{
    struct gi_frame_runner *runner = runner_of(call);
    if (!wait(call))
        return;
    gi_error_set(runner->arena->err, GI_BAD_FILE, "%s", cause);
    runner->failed = runner->refused = true;
}

static void warn(struct gi_frame_call *call, const char *cause)
{
    struct gi_frame_runner *runner = runner_of(call);
    if (!runner->warning)
        runner->warning = cause;
}

void gi_frame_runner_init(struct gi_frame_runner *runner, struct gi_arena *arena)
{
    *runner = (struct gi_frame_runner){ .call = { .on_device = arena->scratch.on_device,
                                                  .threads = arena->scratch.threads,
                                                  .launch = launch,
                                                  .clear = clear,
                                                  .copy = copy,
                                                  .upload = upload,
                                                  .download = download,
                                                  .wait = wait,
                                                  .parallel = parallel,
                                                  .add_records = add_records,
                                                  .fail = fail,
                                                  .warn = warn },
                                        .arena = arena };
}

bool gi_frame_runner_run(struct gi_frame_runner *runner, const struct gi_frame_op *op)
{
    op->run(&runner->call);
    return wait(&runner->call);
}

#include "tests/c/support/frame_trial_check.h"

#include <stdio.h>
#include <stdlib.h>

/* Fresh pages hold zeros, which would hide a read of memory that nothing wrote. */
static void poison(struct gi_queue *queue, uint64_t bytes)
{
    struct gi_error err;
    struct gi_block block = { .row_bytes = GI_DEVICE_ALIGN,
                              .rows = GI_DIV_UP(bytes, GI_DEVICE_ALIGN) };
    assert_true(queue->api->reserve(queue, 0, &block, &err));
    void *host = memset(malloc(block.row_bytes * block.rows), 0x7b, block.row_bytes * block.rows);
    struct gi_block from = { host, block.row_bytes, block.row_bytes, block.rows };
    assert_true(queue->api->copy(queue, GI_TO_DEVICE, block, from, &err));
    assert_true(queue->api->finish(queue, &err));
    free(host);
}

static void *run_on(struct gi_queue *queue, int threads, const struct gi_frame_task *task,
                    size_t *bytes, const char *description)
{
    struct gi_frame_trial trial;
    struct gi_error err;
    void *result = NULL;
    bool is_open = gi_frame_trial_open(&trial, task, queue, threads, &err);
    if (is_open && !gi_separate_buffers()) {
        uint64_t used = trial.arena.device_bytes + trial.arena.temp_bytes;
        gi_frame_trial_close(&trial);
        poison(queue, used);
        is_open = gi_frame_trial_open(&trial, task, queue, threads, &err);
    }
    if (is_open) {
        gi_frame_trial_start(&trial);
        result = gi_frame_trial_result(&trial, bytes);
    }
    gi_frame_trial_close(&trial);
    if (!result)
        fail_msg("%s (%s): %s", task->op->name, description, err.text);
    return result;
}

void *frame_trial_check(void **state, const struct gi_frame_task *task, size_t *bytes,
                        const char *format, ...)
{
    char description[256];
    va_list list;
    va_start(list, format);
    vsnprintf(description, sizeof description, format, list);
    va_end(list);

    const struct queues *queues = *state;
    skip_without_queues(queues);
    struct gi_queue *reference = gi_cpu_queue(GI_SIMD_SCALAR);
    void *expected = run_on(reference, 1, task, bytes, description);
    reference->api->destroy(reference);
    for (int i = queues->queue[0]->on_host ? GI_SIMD_BASE : 0; i < queues->count; i++) {
        size_t got_bytes = 0;
        int threads = queues->count - i;
        void *got = run_on(queues->queue[i], threads, task, &got_bytes, description);
        int64_t at =
            got_bytes == *bytes ? gi_frame_results_differ(task->op, got, expected, *bytes) : 0;
        if (at >= 0)
            fail_msg(
                "%s (%s) on %s with %d threads: %zu bytes for %zu, which differ at number %lld",
                task->op->name, description, queues->name[i], threads, got_bytes, *bytes,
                (long long)at);
        free(got);
    }
    return expected;
}

#include "core/base/threads.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "core/base/memory.h"

struct thread {
    pthread_t handle;
    void (*body)(void *context, int thread);
    void *context;
    int number;
};

static void *thread_main(void *argument)
{
    struct thread *thread = argument;
    thread->body(thread->context, thread->number);
    return NULL;
}

void gi_run_threads(int count, void (*body)(void *context, int thread), void *context)
{
    struct thread *threads = GI_NEW(struct thread, (size_t)GI_MAX(count, 1));
    int started = 1;
    for (; started < count; started++) {
        threads[started] = (struct thread){ .body = body, .context = context, .number = started };
        if (pthread_create(&threads[started].handle, NULL, thread_main, &threads[started]) != 0)
            break;
    }
    body(context, 0);
    for (int i = 1; i < started; i++)
        pthread_join(threads[i].handle, NULL);
    free(threads);
}

struct loop {
    void (*body)(void *context, size_t item);
    void *context;
    size_t count;
    atomic_size_t next;
};

static void take_items(void *context, int thread)
{
    (void)thread;
    struct loop *loop = context;
    for (size_t item = loop->next++; item < loop->count; item = loop->next++)
        loop->body(loop->context, item);
}

void gi_parallel_for(int threads, size_t count, void (*body)(void *context, size_t item),
                     void *context)
{
    struct loop loop = { .body = body, .context = context, .count = count };
    gi_run_threads((int)GI_MIN((size_t)threads, count), take_items, &loop);
}

double gi_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

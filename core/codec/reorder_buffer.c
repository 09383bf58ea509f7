#include "core/codec/reorder_buffer.h"

#include <pthread.h>

#include "core/base/memory.h"

struct chunk {
    void *data;
    size_t bytes;
};

struct gi_reorder_buffer {
    gi_deliver *deliver;
    void *context;
    size_t count, limit_bytes;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct chunk *early; /* by number */
    size_t next;         /* the thread that has this chunk is the only one that delivers */
    size_t held_bytes;
    bool stopped;
    struct gi_error failure;
};

struct gi_reorder_buffer *gi_reorder_new(size_t chunks, size_t limit_bytes, gi_deliver *deliver,
                                         void *context)
{
    struct gi_reorder_buffer *reorder = GI_NEW(struct gi_reorder_buffer, 1);
    reorder->deliver = deliver;
    reorder->context = context;
    reorder->count = chunks;
    reorder->limit_bytes = limit_bytes;
    reorder->early = GI_NEW(struct chunk, chunks + 1);
    pthread_mutex_init(&reorder->lock, NULL);
    pthread_cond_init(&reorder->changed, NULL);
    return reorder;
}

static void stop_locked(struct gi_reorder_buffer *reorder, const struct gi_error *cause)
{
    if (cause && !reorder->stopped)
        reorder->failure = *cause;
    reorder->stopped = true;
    pthread_cond_broadcast(&reorder->changed);
}

/* Releases the lock during the call. */
static void deliver_next(struct gi_reorder_buffer *reorder, struct chunk chunk,
                         struct gi_error *err)
{
    pthread_mutex_unlock(&reorder->lock);
    bool ok = reorder->deliver(reorder->context, chunk.data, chunk.bytes, err);
    pthread_mutex_lock(&reorder->lock);
    if (!ok)
        stop_locked(reorder, err);
    reorder->next++;
    pthread_cond_broadcast(&reorder->changed);
}

static void deliver_early_ones(struct gi_reorder_buffer *reorder, struct gi_error *err)
{
    while (!reorder->stopped && reorder->early[reorder->next].data) {
        struct chunk chunk = reorder->early[reorder->next];
        reorder->early[reorder->next].data = NULL;
        deliver_next(reorder, chunk, err);
        reorder->held_bytes -= chunk.bytes;
        free(chunk.data);
    }
}

static bool hold_copy(struct gi_reorder_buffer *reorder, size_t number, const void *data,
                      size_t bytes)
{
    void *copy = bytes <= reorder->limit_bytes - reorder->held_bytes ? malloc(bytes) : NULL;
    if (!copy)
        return false;
    reorder->early[number] = (struct chunk){ memcpy(copy, data, bytes), bytes };
    reorder->held_bytes += bytes;
    return true;
}

bool gi_reorder_submit(struct gi_reorder_buffer *reorder, size_t number, void *data, size_t bytes,
                       struct gi_error *err)
{
    pthread_mutex_lock(&reorder->lock);
    while (!reorder->stopped && number != reorder->next && !hold_copy(reorder, number, data, bytes))
        pthread_cond_wait(&reorder->changed, &reorder->lock);
    if (!reorder->stopped && number == reorder->next) {
        deliver_next(reorder, (struct chunk){ data, bytes }, err);
        deliver_early_ones(reorder, err);
    }
    bool ok = reorder->failure.status == GI_OK;
    if (!ok)
        *err = reorder->failure;
    pthread_mutex_unlock(&reorder->lock);
    return ok;
}

bool gi_reorder_wait_for_turn(struct gi_reorder_buffer *reorder, size_t number)
{
    pthread_mutex_lock(&reorder->lock);
    while (!reorder->stopped && number != reorder->next)
        pthread_cond_wait(&reorder->changed, &reorder->lock);
    bool has_turn = !reorder->stopped;
    pthread_mutex_unlock(&reorder->lock);
    return has_turn;
}

void gi_reorder_stop(struct gi_reorder_buffer *reorder, const struct gi_error *cause)
{
    pthread_mutex_lock(&reorder->lock);
    stop_locked(reorder, cause);
    pthread_mutex_unlock(&reorder->lock);
}

void gi_reorder_free(struct gi_reorder_buffer *reorder)
{
    if (!reorder)
        return;
    for (size_t i = reorder->next; i < reorder->count; i++)
        free(reorder->early[i].data);
    free(reorder->early);
    pthread_cond_destroy(&reorder->changed);
    pthread_mutex_destroy(&reorder->lock);
    free(reorder);
}

#include "core/io/backlog.h"

#include <pthread.h>

#include "core/base/memory.h"

struct parcel {
    void *data;
    size_t bytes;
};

struct gi_backlog {
    gi_deliver *deliver;
    void *context;
    size_t count, limit_bytes;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct parcel *early; /* by number */
    size_t next;          /* the thread that has this parcel is the only one to deliver */
    size_t held_bytes;
    bool stopped;
    struct gi_error failure;
};

struct gi_backlog *gi_backlog_new(size_t parcels, size_t limit_bytes, gi_deliver *deliver,
                                  void *context)
{
    struct gi_backlog *backlog = GI_NEW(struct gi_backlog, 1);
    backlog->deliver = deliver;
    backlog->context = context;
    backlog->count = parcels;
    backlog->limit_bytes = limit_bytes;
    backlog->early = GI_NEW(struct parcel, parcels + 1);
    pthread_mutex_init(&backlog->lock, NULL);
    pthread_cond_init(&backlog->changed, NULL);
    return backlog;
}

static void stop_locked(struct gi_backlog *backlog, const struct gi_error *cause)
{
    if (cause && !backlog->stopped)
        backlog->failure = *cause;
    backlog->stopped = true;
    pthread_cond_broadcast(&backlog->changed);
}

/* Lets go of the lock meanwhile. */
static void deliver_next(struct gi_backlog *backlog, struct parcel parcel, struct gi_error *err)
{
    pthread_mutex_unlock(&backlog->lock);
    bool ok = backlog->deliver(backlog->context, parcel.data, parcel.bytes, err);
    pthread_mutex_lock(&backlog->lock);
    if (!ok)
        stop_locked(backlog, err);
    backlog->next++;
    pthread_cond_broadcast(&backlog->changed);
}

static void deliver_early_ones(struct gi_backlog *backlog, struct gi_error *err)
{
    while (!backlog->stopped && backlog->early[backlog->next].data) {
        struct parcel parcel = backlog->early[backlog->next];
        backlog->early[backlog->next].data = NULL;
        deliver_next(backlog, parcel, err);
        backlog->held_bytes -= parcel.bytes;
        free(parcel.data);
    }
}

static bool keep(struct gi_backlog *backlog, size_t number, const void *data, size_t bytes)
{
    void *copy = bytes <= backlog->limit_bytes - backlog->held_bytes ? malloc(bytes) : NULL;
    if (!copy)
        return false;
    backlog->early[number] = (struct parcel){ memcpy(copy, data, bytes), bytes };
    backlog->held_bytes += bytes;
    return true;
}

bool gi_backlog_submit(struct gi_backlog *backlog, size_t number, void *data, size_t bytes,
                       struct gi_error *err)
{
    pthread_mutex_lock(&backlog->lock);
    while (!backlog->stopped && number != backlog->next && !keep(backlog, number, data, bytes))
        pthread_cond_wait(&backlog->changed, &backlog->lock);
    if (!backlog->stopped && number == backlog->next) {
        deliver_next(backlog, (struct parcel){ data, bytes }, err);
        deliver_early_ones(backlog, err);
    }
    bool ok = backlog->failure.status == GI_OK;
    if (!ok)
        *err = backlog->failure;
    pthread_mutex_unlock(&backlog->lock);
    return ok;
}

void gi_backlog_stop(struct gi_backlog *backlog, const struct gi_error *cause)
{
    pthread_mutex_lock(&backlog->lock);
    stop_locked(backlog, cause);
    pthread_mutex_unlock(&backlog->lock);
}

void gi_backlog_free(struct gi_backlog *backlog)
{
    if (!backlog)
        return;
    for (size_t i = backlog->next; i < backlog->count; i++)
        free(backlog->early[i].data);
    free(backlog->early);
    pthread_cond_destroy(&backlog->changed);
    pthread_mutex_destroy(&backlog->lock);
    free(backlog);
}

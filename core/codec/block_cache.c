#include "core/codec/block_cache.h"

#include <pthread.h>
#include <sys/queue.h>
#include <unistd.h>

#include "core/base/hash.h"
#include "core/fs/file_bytes.h"
#include "core/fs/output_file.h"

enum {
    BUCKETS = 1 << 16,
    OVERHEAD_BYTES = 320, /* of a block's entry and its allocations */
    /* Spent blocks stay for a while, as a neighbouring task's halo may still need them. */
    GRACE_BYTES = 64 << 20,
    /* Blocks that are never used up, as when frames are skipped, must not fill the disk. */
    SLABS_IN_SCRATCH = 8,
    LEAST_SCRATCH_BYTES = 1 << 30,
};

struct gi_cached_block {
    struct gi_block_request request;
    struct gi_buffer memory; /* empty if the block is only in the scratch file */
    int64_t scratch_at;      /* or -1 */
    int pins;
    bool ready, spent;
    uint64_t middle_rows, last_rows;
    LIST_ENTRY(gi_cached_block) bucket;
    TAILQ_ENTRY(gi_cached_block) age;
};

/* Unpinned blocks, the least recently used first. */
struct queue {
    TAILQ_HEAD(, gi_cached_block) blocks;
    uint64_t bytes;
};

struct hole {
    int64_t at;
    size_t bytes;
};

enum { SPILLED = 2, SPENT = 1, QUEUES = 4 };

static struct {
    pthread_mutex_t lock;
    pthread_cond_t published;
    uint64_t budget, used;
    LIST_HEAD(bucket, gi_cached_block) * buckets;
    struct queue queues[QUEUES];

    const char *scratch_folder;
    int scratch_fd, spilling;
    int64_t scratch_end;
    struct hole *holes;
    size_t hole_count, most_holes;
} cache = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .budget = 1 << 30,
            .scratch_fd = -1 };

void gi_block_cache_configure(uint64_t budget_bytes, const char *scratch_folder)
{
    pthread_mutex_lock(&cache.lock);
    cache.budget = budget_bytes;
    cache.scratch_folder = scratch_folder;
    pthread_mutex_unlock(&cache.lock);
}

static uint64_t cost(const struct gi_block_request *request)
{
    return request->bytes + OVERHEAD_BYTES;
}

static struct queue *queue_of(const struct gi_cached_block *block)
{
    return &cache.queues[(block->memory.data ? 0 : SPILLED) + (block->spent ? SPENT : 0)];
}

static struct gi_cached_block *oldest(int queue)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): `pin` takes a block out before it is freed */
    return TAILQ_FIRST(&cache.queues[queue].blocks);
}

static struct gi_cached_block *pin(struct gi_cached_block *block)
{
    if (block->pins++ == 0) {
        TAILQ_REMOVE(&queue_of(block)->blocks, block, age);
        queue_of(block)->bytes -= cost(&block->request);
    }
    return block;
}

static void unpin(struct gi_cached_block *block)
{
    if (--block->pins == 0) {
        TAILQ_INSERT_TAIL(&queue_of(block)->blocks, block, age);
        queue_of(block)->bytes += cost(&block->request);
    }
}

static struct bucket *bucket_of(const void *owner, uint64_t number)
{
    if (!cache.buckets) {
        cache.buckets = GI_NEW(struct bucket, BUCKETS);
        for (int i = 0; i < QUEUES; i++)
            TAILQ_INIT(&cache.queues[i].blocks);
    }
    return &cache.buckets[gi_hash_number((uintptr_t)owner, number) % BUCKETS];
}

static struct gi_cached_block *find(const void *owner, uint64_t number)
{
    struct gi_cached_block *block = LIST_FIRST(bucket_of(owner, number));
    while (block && (block->request.owner != owner || block->request.number != number))
        block = LIST_NEXT(block, bucket);
    return block;
}

/* Memory of the right size is handed on to `heir`, which saves the page faults of new memory. */
static void give_up_memory(struct gi_cached_block *block, struct gi_cached_block *heir)
{
    if (block->memory.data || !block->ready)
        cache.used -= cost(&block->request);
    if (heir && !heir->memory.data && heir->request.bytes == block->memory.capacity)
        heir->memory = block->memory;
    else
        gi_buffer_free(&block->memory);
    block->memory = (struct gi_buffer){ 0 };
}

static void free_scratch_place(struct gi_cached_block *block)
{
    if (block->scratch_at < 0)
        return;
    if (cache.hole_count == cache.most_holes)
        (void)GI_APPEND(cache.holes, cache.most_holes);
    cache.holes[cache.hole_count++] = (struct hole){ block->scratch_at, block->request.bytes };
    block->scratch_at = -1;
}

/* The caller holds its only pin. */
static void drop(struct gi_cached_block *block, struct gi_cached_block *heir)
{
    give_up_memory(block, heir);
    free_scratch_place(block);
    LIST_REMOVE(block, bucket);
    free(block);
}

static uint64_t grace(const struct gi_block_request *request)
{
    return GI_MAX(GRACE_BYTES, 2 * request->row_bytes);
}

/* -1 if there is no scratch file. */
static int64_t find_scratch_place(const struct gi_block_request *request)
{
    if (cache.scratch_fd < 0) {
        struct gi_output_file file = { 0 };
        struct gi_error unused;
        const char *folder = cache.scratch_folder ? cache.scratch_folder : getenv("TMPDIR");
        if (!gi_output_file_create_in(&file, folder ? folder : "/tmp", &unused))
            return -1;
        cache.scratch_fd = file.fd;
        file.fd = -1;
        gi_output_file_discard(&file);
    }
    while (cache.queues[SPILLED + SPENT].bytes > grace(request))
        drop(pin(oldest(SPILLED + SPENT)), NULL);
    while (cache.queues[SPILLED].bytes >
           GI_MAX(SLABS_IN_SCRATCH * request->slab_bytes, LEAST_SCRATCH_BYTES))
        drop(pin(oldest(SPILLED)), NULL);
    for (size_t i = cache.hole_count; i-- > 0;) {
        struct hole hole = cache.holes[i];
        if (hole.bytes == request->bytes) {
            cache.holes[i] = cache.holes[--cache.hole_count];
            return hole.at;
        }
    }
    cache.scratch_end += (int64_t)request->bytes;
    return cache.scratch_end - (int64_t)request->bytes;
}

/* Releases the lock while it writes. A block that cannot be written is dropped, and decoded again
 * when it is needed. */
static void spill(struct gi_cached_block *block, struct gi_cached_block *heir)
{
    if (block->scratch_at < 0 && (block->scratch_at = find_scratch_place(&block->request)) >= 0) {
        cache.spilling++;
        pthread_mutex_unlock(&cache.lock);
        bool ok = gi_write_at(cache.scratch_fd, block->memory.data, block->request.bytes,
                              (uint64_t)block->scratch_at);
        pthread_mutex_lock(&cache.lock);
        cache.spilling--;
        if (!ok)
            free_scratch_place(block);
        pthread_cond_broadcast(&cache.published);
    }
    if (block->pins == 1 && block->scratch_at < 0) {
        drop(block, heir);
        return;
    }
    if (block->pins == 1)
        give_up_memory(block, heir);
    unpin(block);
}

static void make_room(struct gi_cached_block *block)
{
    while (oldest(SPENT) &&
           (cache.used > cache.budget ||
            (!block->memory.data && cache.queues[SPENT].bytes > grace(&block->request))))
        drop(pin(oldest(SPENT)), block);
    while (oldest(0) && cache.used > cache.budget)
        spill(pin(oldest(0)), block);
}

struct gi_cached_block *gi_block_claim(const struct gi_block_request *request,
                                       enum gi_claim_mode mode, struct gi_buffer **memory)
{
    struct gi_cached_block *block;
    *memory = NULL;
    pthread_mutex_lock(&cache.lock);
    while ((block = find(request->owner, request->number)) && !block->ready &&
           mode == GI_CLAIM_WAIT)
        pthread_cond_wait(&cache.published, &cache.lock);
    if (block) {
        block = block->ready && mode != GI_CLAIM_AHEAD ? pin(block) : NULL;
    } else if (mode != GI_CLAIM_AHEAD ||
               cache.used - cache.queues[SPENT].bytes + cost(request) <= cache.budget) {
        block = GI_NEW(struct gi_cached_block, 1);
        *block = (struct gi_cached_block){ .request = *request, .scratch_at = -1, .pins = 1 };
        LIST_INSERT_HEAD(bucket_of(request->owner, request->number), block, bucket);
        cache.used += cost(request);
        make_room(block);
        *memory = &block->memory;
    }
    pthread_mutex_unlock(&cache.lock);
    return block;
}

void gi_block_publish(struct gi_cached_block *block, bool ok)
{
    pthread_mutex_lock(&cache.lock);
    block->ready = ok;
    if (!ok)
        drop(block, NULL);
    pthread_cond_broadcast(&cache.published);
    pthread_mutex_unlock(&cache.lock);
}

const uint8_t *gi_block_bytes(const struct gi_cached_block *block, size_t at, size_t bytes,
                              struct gi_buffer *spare, struct gi_error *err)
{
    if (block->memory.data)
        return (const uint8_t *)block->memory.data + at;
    bool ok = gi_buffer_reserve(spare, bytes, err) &&
              gi_read_at(cache.scratch_fd, "the scratch file", spare->data, bytes,
                         (uint64_t)block->scratch_at + at, err);
    return ok ? spare->data : NULL;
}

void gi_block_release(struct gi_cached_block *block, struct gi_block_use use)
{
    pthread_mutex_lock(&cache.lock);
    block->middle_rows += use.middle_row;
    block->last_rows += use.last_row;
    block->spent |= use.frames > 0 && GI_MIN(block->middle_rows, block->last_rows) >= use.frames;
    unpin(block);
    pthread_mutex_unlock(&cache.lock);
}

void gi_block_retire(const void *owner, uint64_t number)
{
    pthread_mutex_lock(&cache.lock);
    struct gi_cached_block *block = find(owner, number);
    if (block && block->pins == 0) {
        pin(block)->spent = true;
        unpin(block);
    }
    pthread_mutex_unlock(&cache.lock);
}

void gi_block_cache_forget(const void *owner)
{
    pthread_mutex_lock(&cache.lock);
    while (cache.spilling > 0) /* one of the owner's may be on its way to the scratch file */
        pthread_cond_wait(&cache.published, &cache.lock);
    for (int queue = 0; queue < QUEUES; queue++)
        for (struct gi_cached_block *block = oldest(queue), *next; block; block = next) {
            next = TAILQ_NEXT(block, age);
            if (block->request.owner == owner)
                drop(pin(block), NULL);
        }
    pthread_mutex_unlock(&cache.lock);
}

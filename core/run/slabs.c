#include "core/run/slabs.h"

#include "core/plan/budget.h"

enum {
    /* Enough for most stages: one band to upload, and two chunks to download. */
    HOST_SLAB_BYTES = 6 << 20,
    TOUCH_BYTES = HOST_SLAB_BYTES / 8,
    PAGE_BYTES = 4096,
};

void gi_slabs_map(struct gi_slabs *slabs, int workers, uint64_t cap)
{
    size_t count = GI_MIN((size_t)workers, gi_budget(cap, GI_BUDGET_SLABS) / HOST_SLAB_BYTES);
    struct gi_error no_slabs; /* the workers then pin their own */
    if (count > 0)
        gi_buffer_reserve(&slabs->host, count * HOST_SLAB_BYTES, &no_slabs);
}

bool gi_slabs_touch(struct gi_slabs *slabs)
{
    size_t start = slabs->touched;
    if (start == slabs->host.capacity)
        return false;
    for (size_t at = start; at < start + TOUCH_BYTES; at += PAGE_BYTES)
        ((char *)slabs->host.data)[at] = 0;
    slabs->touched = start + TOUCH_BYTES;
    return true;
}

bool gi_slabs_open(struct gi_slabs *slabs, struct gi_queue *queue, int slot, int workers,
                   uint64_t bytes, uint64_t cap, struct gi_error *err)
{
    size_t whole = slabs->touched / HOST_SLAB_BYTES * HOST_SLAB_BYTES;
    if (whole > 0 && !gi_gpu_pin(slabs->host.data, whole, err))
        return false;
    slabs->pinned = whole;
    uint64_t budget = gi_budget(cap, GI_BUDGET_SLABS) / (uint64_t)workers;
    size_t each = gi_device_pitch(GI_MAX(GI_MIN(bytes, budget), 1));
    /* Asked for as narrow rows, since a device limits the pitch. */
    struct gi_block all = { .row_bytes = GI_DEVICE_ALIGN,
                            .rows = each / GI_DEVICE_ALIGN * (size_t)workers };
    if (!queue->api->reserve(queue, slot, &all, err) || !queue->api->finish(queue, err))
        return false;
    slabs->device = (struct gi_block){ all.data, each, each, (size_t)workers };
    return true;
}

struct gi_queue_slabs gi_slabs_for(const struct gi_slabs *slabs, int worker)
{
    struct gi_queue_slabs own = { 0 };
    size_t number = (size_t)worker;
    if (number < slabs->device.rows)
        own.device = (struct gi_slab){ (char *)slabs->device.data + number * slabs->device.pitch,
                                       slabs->device.row_bytes };
    if (number < slabs->pinned / HOST_SLAB_BYTES)
        own.pinned = (struct gi_slab){ (char *)slabs->host.data + number * HOST_SLAB_BYTES,
                                       HOST_SLAB_BYTES };
    return own;
}

void gi_slabs_close(struct gi_slabs *slabs)
{
    struct gi_error repeated; /* only a GPU that has already failed, and said so, fails here */
    if (slabs->pinned > 0)
        gi_gpu_unpin(slabs->host.data, &repeated);
    gi_buffer_free(&slabs->host);
}

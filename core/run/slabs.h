/* Memory for all the GPU's workers, allocated once on the device and once on the host.
 *
 * The driver allocates for one thread at a time and blocks all launches meanwhile, so workers that
 * each allocated their own buffers would start one after another. */
#ifndef GI_CORE_RUN_SLABS_H
#define GI_CORE_RUN_SLABS_H

#include <stdatomic.h>

#include "core/backend/backend.h"
#include "core/base/memory.h"

/* Start it zeroed. */
struct gi_slabs {
    struct gi_buffer host;
    atomic_size_t touched;  /* how many host bytes are cleared */
    size_t pinned;          /* how many of those are pinned */
    struct gi_block device; /* a row for each worker */
};

/* Clearing pages is most of the cost of pinning, and can overlap the start of CUDA. gi_slabs_map
 * maps the pages if --memory allows. gi_slabs_touch clears a few more, and returns false when none
 * are left. One thread may keep calling it while another opens the slabs. */
void gi_slabs_map(struct gi_slabs *slabs, int workers, uint64_t cap);
bool gi_slabs_touch(struct gi_slabs *slabs);

/* Allocates up to `bytes` for each worker in a slot of `queue`, and pins the cleared host pages. */
bool gi_slabs_open(struct gi_slabs *slabs, struct gi_queue *queue, int slot, int workers,
                   uint64_t bytes, uint64_t cap, struct gi_error *err);
struct gi_queue_slabs gi_slabs_for(const struct gi_slabs *slabs, int worker);
/* Once the device has finished. */
void gi_slabs_close(struct gi_slabs *slabs);

#endif

/* Memory for all the GPU's workers, got in one piece on the device and one on the host.
 *
 * The driver allocates for one thread at a time and holds up all launches meanwhile, so workers
 * that each asked for their own buffers would start one after another. */
#ifndef GI_CORE_RUN_SLABS_H
#define GI_CORE_RUN_SLABS_H

#include <stdatomic.h>

#include "core/backend/backend.h"
#include "core/base/memory.h"

/* Start it zeroed. */
struct gi_slabs {
    struct gi_buffer host;
    atomic_size_t touched;  /* of the host's bytes */
    size_t pinned;          /* of those */
    struct gi_block device; /* a row for each worker */
};

/* Clearing pages is most of what pinning costs, and can be done while CUDA starts. The first maps
 * them, if the cap has room. The second clears a few more, and is false once none is left; one
 * thread may go on with it while another opens the slabs. */
void gi_slabs_map(struct gi_slabs *slabs, int workers, uint64_t cap);
bool gi_slabs_touch(struct gi_slabs *slabs);

/* Takes up to `bytes` for each worker, as a buffer of `lane`, and pins what has been touched. */
bool gi_slabs_open(struct gi_slabs *slabs, struct gi_queue *queue, int slot, int workers,
                   uint64_t bytes, uint64_t cap, struct gi_error *err);
struct gi_queue_slabs gi_slabs_for(const struct gi_slabs *slabs, int worker);
/* Once the device has finished. */
void gi_slabs_close(struct gi_slabs *slabs);

#endif

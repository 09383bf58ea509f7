/* Materialized frames: in memory while the budget lasts, and then in a scratch file. */
#ifndef GI_CORE_RUN_STORE_H
#define GI_CORE_RUN_STORE_H

#include <pthread.h>

#include "core/base/memory.h"
#include "core/run/view.h"
#include "kernels/frame_op.h"

struct gi_store {
    struct gi_view whole; /* its data is NULL if the frame is in the scratch file */
    struct gi_buffer memory;
    uint64_t bytes, scratch_at;
    struct gi_view on_device; /* its copy in the GPU's cache, or no data */
    void *mapping;            /* of its part of the scratch file, or NULL */
    size_t mapped_bytes;
    struct gi_store *next_spare;
};

/* Taking and giving back are for one thread at a time. Reads and writes need no lock. */
struct gi_stores {
    uint64_t budget;
    uint64_t in_use, spare; /* bytes of memory */
    struct gi_store *spare_in_memory, *spare_in_scratch;
    const char *scratch_folder;
    int scratch_fd; /* -1 until something spills */
    uint64_t scratch_bytes;
    uint64_t scratch_limit; /* on a RAM disk, more would get the process killed */
};

struct gi_stores gi_stores_start(uint64_t budget, const char *scratch_folder);
void gi_stores_end(struct gi_stores *stores);

uint64_t gi_store_bytes(struct gi_shape shape, size_t row_bytes);
struct gi_store *gi_store_take(struct gi_stores *stores, struct gi_shape shape, size_t row_bytes,
                               struct gi_error *err);
void gi_store_give_back(struct gi_stores *stores, struct gi_store *store);

/* A store for records. gi_store_map gives its bytes, zeroed, until the store is given back. */
struct gi_store *gi_store_take_bytes(struct gi_stores *stores, size_t bytes, struct gi_error *err);
void *gi_store_map(const struct gi_stores *stores, struct gi_store *store, size_t bytes,
                   struct gi_error *err);
/* If the records are in the scratch file, frees the memory that reading or writing them took. */
void gi_evict_records(const struct gi_records *records);

/* One of the frames that lie in a store as further channels. It must not be given back. */
struct gi_store gi_store_part(const struct gi_store *store, int rank, int channels);

/* Copy the rows and columns of a view in host memory. Rows off the frame are read modulo its
 * height. */
bool gi_store_read(const struct gi_stores *stores, const struct gi_store *store,
                   const struct gi_view *to, struct gi_error *err);
bool gi_store_write(const struct gi_stores *stores, const struct gi_store *store,
                    const struct gi_view *from, struct gi_error *err);

#endif

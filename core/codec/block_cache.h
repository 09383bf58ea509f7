/* The process's one cache of decoded blocks. A block may span many frames, and is decoded once for
 * all of them, by whichever thread needs it first. When memory is short, blocks that are still
 * needed move to a scratch file. Any thread may call these. */
#ifndef GI_CORE_CODEC_BLOCK_CACHE_H
#define GI_CORE_CODEC_BLOCK_CACHE_H

#include "core/base/memory.h"

struct gi_block_request {
    const void *owner;
    uint64_t number; /* among the owner's blocks */
    size_t bytes;
    uint64_t row_bytes;  /* of all the blocks across a frame */
    uint64_t slab_bytes; /* of all that are in use at once, if frames are read in order */
};

enum gi_claim_mode {
    GI_CLAIM_WAIT,
    GI_CLAIM_TRY,   /* does not wait for a block that another thread is decoding */
    GI_CLAIM_AHEAD, /* takes only a block that is absent, and only if there is room to spare */
};

struct gi_cached_block;

/* Optional. `scratch_folder` must outlive the reading. */
void gi_block_cache_configure(uint64_t budget_bytes, const char *scratch_folder);

/* Pins a block, or gives NULL if the mode declines it. If `*memory` is then set, the caller must
 * reserve the bytes in it, decode the block into it, and call gi_block_publish. */
struct gi_cached_block *gi_block_claim(const struct gi_block_request *request,
                                       enum gi_claim_mode mode, struct gi_buffer **memory);
/* Without `ok`, the block is dropped and must not be used again. */
void gi_block_publish(struct gi_cached_block *block, bool ok);

/* Part of a pinned block, perhaps read into `spare`. NULL on failure. */
const uint8_t *gi_block_bytes(const struct gi_cached_block *block, size_t at, size_t bytes,
                              struct gi_buffer *spare, struct gi_error *err);

/* How much of a block a read has used up. Once both counts reach its number of frames it is spent,
 * and among the first to be evicted. The last row alone would not do, as the halo of a neighbouring
 * task includes it too. */
struct gi_block_use {
    bool middle_row, last_row;
    uint64_t frames;
};

void gi_block_release(struct gi_cached_block *block, struct gi_block_use use);
/* Marks a block as spent, if it is cached. */
void gi_block_retire(const void *owner, uint64_t number);
/* Drops the owner's blocks, of which none may be pinned. */
void gi_block_cache_forget(const void *owner);

#endif

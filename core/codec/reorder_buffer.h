/* Takes numbered chunks of bytes from many threads, and hands them on in order, one at a time. */
#ifndef GI_CORE_CODEC_REORDER_BUFFER_H
#define GI_CORE_CODEC_REORDER_BUFFER_H

#include "core/base/error.h"

/* Called in one of the threads that submit. */
typedef bool gi_deliver(void *context, void *data, size_t bytes, struct gi_error *err);

struct gi_reorder_buffer;

/* Chunks that come early are copied, up to `limit_bytes`. */
struct gi_reorder_buffer *gi_reorder_new(size_t chunks, size_t limit_bytes, gi_deliver *deliver,
                                         void *context);

/* Waits if the chunk is early and there is no room. Once a delivery has failed, so does this. */
bool gi_reorder_submit(struct gi_reorder_buffer *reorder, size_t number, void *data, size_t bytes,
                       struct gi_error *err);

/* Waits until all earlier chunks are delivered. Nothing more is delivered until this one is
 * submitted, so the caller may write directly meanwhile. False if the buffer has stopped. */
bool gi_reorder_wait_for_turn(struct gi_reorder_buffer *reorder, size_t number);

/* Waiting and later calls deliver nothing. They fail with `cause`, or succeed if it is NULL. */
void gi_reorder_stop(struct gi_reorder_buffer *reorder, const struct gi_error *cause);

/* Takes NULL too. */
void gi_reorder_free(struct gi_reorder_buffer *reorder);

#endif

/* Allocation. Small blocks never come back NULL; pixel buffers, which may be huge, return errors.
 */
#ifndef GI_CORE_BASE_MEMORY_H
#define GI_CORE_BASE_MEMORY_H

#include <stdlib.h>

#include "core/base/error.h"

GI_BEGIN_C

/* The handler ends the process when a small block cannot be had. The default aborts. */
void gi_on_out_of_memory(void (*handler)(size_t bytes));
/* Calls it, for a block that a library could not have. */
void gi_out_of_memory(size_t bytes) __attribute__((noreturn));

/* Zeroed. Release all of these with free(). */
void *gi_alloc(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *gi_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
#define GI_NEW(type, count) ((type *)gi_alloc(count, sizeof(type)))

/* Grows an array that only ever grew this way, so that it holds one more zeroed item. */
void *gi_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
/* Appends a zeroed item, and gives its address. Earlier addresses go stale. */
#define GI_APPEND(items, count) \
    ((items) = gi_grow(items, (size_t)(count), sizeof *(items)), &(items)[(count)++])

/* Aligned for vectors, with GI_HOST_ALIGN readable bytes past its end. Start it zeroed. */
struct gi_buffer {
    void *data;
    size_t capacity;
};

/* Makes room for `bytes`. The contents are lost if it has to grow. */
bool gi_buffer_reserve(struct gi_buffer *buffer, size_t bytes, struct gi_error *err);
void gi_buffer_free(struct gi_buffer *buffer);

GI_END_C

#endif

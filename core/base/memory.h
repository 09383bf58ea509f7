/* Allocation. Small blocks never return NULL; pixel buffers, which may be huge, return errors. */
#ifndef GI_CORE_BASE_MEMORY_H
#define GI_CORE_BASE_MEMORY_H

#include <stdlib.h>

#include "core/base/error.h"

GI_BEGIN_C

/* Sets the function that ends the process when a small allocation fails. The default aborts. */
void gi_on_out_of_memory(void (*handler)(size_t bytes));
/* Calls that handler, as when a library's allocation has failed. */
void gi_out_of_memory(size_t bytes) __attribute__((noreturn));

/* Zeroed. Release all of these with free(). */
void *gi_alloc(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *gi_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
#define GI_NEW(type, count) ((type *)gi_alloc(count, sizeof(type)))

/* Adds room for one zeroed item. `items` must be NULL or come from gi_grow. */
void *gi_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
/* Appends a zeroed item and returns its address. Pointers to earlier items become invalid. */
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

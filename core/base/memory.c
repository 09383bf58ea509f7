#include "core/base/memory.h"

#include <sys/mman.h>

#include "kernels/kernel.h"

/* Buffers of this size or more use mmap, so that freeing them lowers resident memory. */
enum { MAPPED_BYTES = 64 << 10, HUGE_PAGE_BYTES = 2 << 20 };

static void (*out_of_memory)(size_t bytes);

void gi_on_out_of_memory(void (*handler)(size_t bytes))
{
    out_of_memory = handler;
}

void gi_out_of_memory(size_t bytes)
{
    if (out_of_memory)
        out_of_memory(bytes);
    abort();
}

static void *checked(void *block, size_t bytes)
{
    if (!block)
        gi_out_of_memory(bytes);
    return block;
}

void *gi_alloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1), count * size);
}

void *gi_resize(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, count ? count : 1, size), count * size);
}

void *gi_grow(void *items, size_t count, size_t size)
{
    bool full = (count & (count - 1)) == 0; /* the capacity is the next power of two */
    if (full)
        items = gi_resize(items, count ? 2 * count : 1, size);
    memset((char *)items + count * size, 0, size);
    return items;
}

static void *map_pages(size_t bytes)
{
    void *data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        return NULL;
    if (bytes >= 2 * (size_t)HUGE_PAGE_BYTES)
        madvise(data, bytes, MADV_HUGEPAGE);
    return data;
}

bool gi_buffer_reserve(struct gi_buffer *buffer, size_t bytes, struct gi_error *err)
{
    if (buffer->data && bytes <= buffer->capacity)
        return true;
    gi_buffer_free(buffer);
    if (bytes < MAPPED_BYTES) {
        size_t padded = GI_ROUND_UP(bytes, GI_HOST_ALIGN) + GI_HOST_ALIGN;
        buffer->data = aligned_alloc(GI_HOST_ALIGN, padded);
        if (buffer->data)
            memset(buffer->data, 0, padded);
    } else if (bytes < SIZE_MAX / 2) {
        buffer->data = map_pages(bytes + GI_HOST_ALIGN);
    }
    if (!buffer->data)
        return gi_fail(err, GI_BAD_DEVICE, "out of memory: %zu more bytes are needed", bytes);
    buffer->capacity = bytes;
    return true;
}

void gi_buffer_free(struct gi_buffer *buffer)
{
    if (buffer->capacity < MAPPED_BYTES)
        free(buffer->data);
    else
        munmap(buffer->data, buffer->capacity + GI_HOST_ALIGN);
    *buffer = (struct gi_buffer){ 0 };
}

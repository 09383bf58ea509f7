#include "core/formats/array/array.h"

/* The product, or `limit` + 1 if it is more. */
static uint64_t product(const uint64_t *factors, int count, uint64_t limit)
{
    uint64_t result = 1;
    for (int i = 0; i < count; i++)
        result = GI_MIN(result * GI_MIN(factors[i], limit + 1), limit + 1);
    return result;
}

uint64_t gi_array_frames(const struct gi_array *array)
{
    return product(array->shape, array->rank - 2, GI_MAX_ARRAY_FRAMES);
}

size_t gi_array_chunk_bytes(const struct gi_array *array)
{
    return product(array->chunk, array->rank, GI_MAX_CHUNK_BYTES) *
           (size_t)gi_sample_traits[array->type].bytes;
}

bool gi_array_prepare(const struct gi_array *array, const char *name, struct gi_error *err)
{
    struct gi_shape shape;
    if (array->rank < 2 || array->rank > GI_MAX_RANK)
        return gi_fail(err, GI_BAD_FILE, "%s: an image needs 2 to %d axes, and this array has %d",
                       name, GI_MAX_RANK, array->rank);
    if (!gi_accept_shape(name, (uint32_t)GI_MIN(array->shape[array->rank - 1], UINT32_MAX),
                         (uint32_t)GI_MIN(array->shape[array->rank - 2], UINT32_MAX), 1, &shape,
                         err))
        return false;
    if (gi_array_frames(array) - 1 >= GI_MAX_ARRAY_FRAMES)
        return gi_fail(err, GI_BAD_FILE, "%s: the array must have 1 to %d frames", name,
                       GI_MAX_ARRAY_FRAMES);
    if (gi_array_chunk_bytes(array) - 1 >= GI_MAX_CHUNK_BYTES)
        return gi_fail(err, GI_BAD_FILE, "%s: a chunk must have 1 byte to %d MiB", name,
                       GI_MAX_CHUNK_BYTES >> 20);
    for (int i = 0; i < array->filter_count; i++)
        if (!gi_filter_prepare(array->filters[i].kind, name, err))
            return false;
    return true;
}

struct gi_page gi_array_page(const struct gi_array *array, uint64_t frame)
{
    const uint64_t *shape = array->shape + array->rank - 2, *chunk = array->chunk + array->rank - 2;
    struct gi_page page = {
        .shape = { (int)shape[1], (int)shape[0], 1 },
        .type = array->type,
        .bits = (uint8_t)(8 * gi_sample_traits[array->type].bytes),
        .codec = "none",
        .block_rows = (int)GI_MIN(chunk[0], shape[0]),
        .tile_width = chunk[1] < shape[1] ? (int)chunk[1] : 0,
        .address = frame,
        /* The stored chunk, the decoded one, and one between two filters. */
        .reader_bytes =
            gi_array_chunk_bytes(array) * (array->filter_count + array->transposed > 1 ? 3 : 2),
    };
    for (int i = 0; i < array->filter_count; i++)
        if (array->filters[i].kind < GI_FILTER_SHUFFLE) {
            page.codec = gi_filter_name(array->filters[i].kind);
            page.compressed = true;
        }
    return page;
}

bool gi_stored_chunk_reserve(const struct gi_array *array, struct gi_stored_chunk *chunk,
                             uint64_t bytes, const char *name, struct gi_error *err)
{
    if (bytes > 2 * gi_array_chunk_bytes(array) + (64 << 10))
        return gi_fail(err, GI_BAD_FILE, "%s: damaged: a chunk is far larger than its samples",
                       name);
    chunk->bytes = bytes;
    /* Compressed sizes vary, so leave room for the next. */
    return (chunk->buffer->data && bytes <= chunk->buffer->capacity) ||
           gi_buffer_reserve(chunk->buffer, bytes + bytes / 8, err) ||
           gi_error_wrap(err, "%s:", name);
}

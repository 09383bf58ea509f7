/* Any bytes as a Zarr array's JSON or an OME-Zarr group's. After a zero byte may come a chunk,
 * which then stands for every chunk of the array. */
#include "core/codec/block_cache.h"
#include "core/formats/zarr/metadata.h"

enum { MOST_CHUNK_BYTES = 1 << 16, MOST_COLUMNS = 64 };

static bool fetch(void *context, const uint64_t *place, struct gi_stored_chunk *chunk,
                  struct gi_error *err)
{
    (void)place;
    const struct gi_bytes *stored = context;
    chunk->missing = stored->count == 0;
    chunk->bytes = stored->count;
    if (!gi_buffer_reserve(chunk->buffer, stored->count + 1, err))
        return false;
    memcpy(chunk->buffer->data, stored->data, stored->count);
    return true;
}

static void read_last_row(const struct gi_array *array, struct gi_bytes stored)
{
    struct gi_array_reader reader = {
        .array = array, .name = "a.zarr", .fetch = fetch, .context = &stored
    };
    struct gi_shape shape = gi_array_page(array, 0).shape;
    int count = GI_MIN(shape.width, MOST_COLUMNS);
    uint8_t samples[MOST_COLUMNS * sizeof(double)];
    struct gi_error err;
    (void)gi_array_read(&reader, gi_array_frames(array) - 1,
                        (struct gi_rows){ shape.height - 1, 1 },
                        (struct gi_span){ shape.width - count, count }, samples, &err);
    gi_array_reader_free(&reader);
    gi_block_cache_forget(array);
}

static void read_axes(struct json_object *image)
{
    for (int rank = 2; rank <= GI_MAX_RANK; rank++) {
        struct gi_array_axis axes[GI_MAX_RANK] = { 0 };
        struct gi_image_file file = { 0 };
        for (int i = 0; i < rank; i++)
            axes[i].length = 2;
        gi_ome_zarr_axes(image, 0, rank, axes);
        gi_array_apply_axes(&file, axes, rank);
        free(file.hyperstacks);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t length = strnlen((const char *)data, size), chunk_at = GI_MIN(length + 1, size);
    char *text = gi_copy_part((const char *)data, length);
    struct json_object *json = gi_zarr_parse_json(text);
    struct gi_zarr_array zarr;
    struct gi_error err;
    if (gi_zarr_parse_array(json, "a.zarr", &zarr, &err) &&
        gi_array_chunk_bytes(&zarr.array) <= MOST_CHUNK_BYTES)
        read_last_row(&zarr.array,
                      (struct gi_bytes){ (uint8_t *)data + chunk_at, size - chunk_at });
    if (gi_ome_zarr_level(gi_ome_zarr_image(json), 0))
        read_axes(gi_ome_zarr_image(json));
    free(gi_ome_zarr_channel_names(json));
    json_object_put(json);
    free(text);
    return 0;
}

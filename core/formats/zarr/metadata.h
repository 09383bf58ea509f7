/* The JSON of a Zarr array, and of an OME-Zarr image. */
#ifndef GI_CORE_FORMATS_ZARR_METADATA_H
#define GI_CORE_FORMATS_ZARR_METADATA_H

#include <json.h>

#include "core/formats/array/axes.h"

/* In a sharded array, `array.chunk` is the size of the chunks within a shard. */
struct gi_zarr_array {
    struct gi_array array;
    bool has_key_prefix; /* keys start with "c" */
    char separator;

    bool is_sharded;
    uint64_t chunks_in_shard[GI_MAX_RANK]; /* all 1 without shards */
    size_t index_entries;
    bool index_at_start, index_has_checksum, index_swapped;
};

/* NULL if the text is not one JSON object. Release it with json_object_put. */
struct json_object *gi_zarr_parse_json(const char *text);

/* From zarr.json or .zarray. `name` is for errors. */
bool gi_zarr_parse_array(struct json_object *json, const char *name, struct gi_zarr_array *zarr,
                         struct gi_error *err);

/* These take NULL and values of any type, and then give NULL, "" or 0. */
struct json_object *gi_zarr_member(struct json_object *object, const char *key);
struct json_object *gi_zarr_item(struct json_object *array, size_t at);
const char *gi_zarr_text(struct json_object *object, const char *key);
size_t gi_zarr_count(struct json_object *array);

/* meaning.c. `json` is the array's zarr.json or .zarray, and `attributes` may be NULL. */
void gi_zarr_apply_meaning(struct gi_image_file *file, struct json_object *json,
                           struct json_object *attributes);

/* ome.c. The first of the multiscales in a group's attributes, or NULL. */
struct json_object *gi_ome_zarr_image(struct json_object *attributes);
/* The group's labels, as a hyperstack's `channel_names`. The caller frees them. */
char *gi_ome_zarr_channel_names(struct json_object *attributes);
/* The path of a level within the group, or NULL. */
const char *gi_ome_zarr_level(struct json_object *image, size_t level);
/* Fills in the axes of a level, and leaves them as they are if the image does not fit the rank. */
void gi_ome_zarr_axes(struct json_object *image, size_t level, int rank,
                      struct gi_array_axis *axes);

struct gi_json;
/* Adds the member "multiscales". `version` is Zarr's. */
void gi_ome_zarr_describe(struct gi_json *json, const struct gi_array_output *output, int levels,
                          int version);
/* Adds the member "omero", with a hyperstack's `channel_names`. */
void gi_ome_zarr_name_channels(struct gi_json *json, const char *names, enum gi_sample_type type);

#endif

#include "core/formats/zarr/metadata.h"

#include <math.h>

#include "core/codec/stored_samples.h"
#include "kernels/samples/value.h"

enum { MAX_JSON_DEPTH = 100, MAX_INDEX_ENTRIES = 1 << 24 };

struct json_object *gi_zarr_parse_json(const char *text)
{
    struct json_tokener *tokener = json_tokener_new_ex(MAX_JSON_DEPTH);
    if (!tokener)
        gi_out_of_memory(MAX_JSON_DEPTH);
    struct json_object *json = json_tokener_parse_ex(tokener, text, -1);
    json_tokener_free(tokener);
    if (json_object_is_type(json, json_type_object))
        return json;
    json_object_put(json);
    return NULL;
}

struct json_object *gi_zarr_member(struct json_object *object, const char *key)
{
    return json_object_object_get(object, key);
}

size_t gi_zarr_count(struct json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

struct json_object *gi_zarr_item(struct json_object *array, size_t at)
{
    return at < gi_zarr_count(array) ? json_object_array_get_idx(array, at) : NULL;
}

const char *gi_zarr_text(struct json_object *object, const char *key)
{
    struct json_object *value = key ? gi_zarr_member(object, key) : object;
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
}

struct parser {
    struct gi_zarr_array *zarr;
    struct gi_array *array;
    const char *name;
    struct gi_error *err;
};

static bool damaged(const struct parser *parser, const char *key)
{
    return gi_fail(parser->err, GI_BAD_FILE, "%s: damaged Zarr metadata: %s is missing or wrong",
                   parser->name, key);
}

static bool refuse(const struct parser *parser, const char *what, const char *name)
{
    return gi_fail(parser->err, GI_BAD_FILE, "%s: the Zarr %s '%.80s' is not supported",
                   parser->name, what, name);
}

/* Version 3 names an extension by an object with "name", or by the name alone. */
static const char *name_of(struct json_object *extension)
{
    return gi_zarr_text(extension,
                        json_object_is_type(extension, json_type_object) ? "name" : NULL);
}

static struct json_object *setting(struct json_object *extension, const char *key)
{
    return gi_zarr_member(gi_zarr_member(extension, "configuration"), key);
}

static bool parse_sizes(const struct parser *parser, struct json_object *list, const char *key,
                        uint64_t *sizes)
{
    bool ok = list && gi_zarr_count(list) == (size_t)parser->array->rank;
    for (int i = 0; i < parser->array->rank && ok; i++) {
        struct json_object *size = gi_zarr_item(list, (size_t)i);
        ok = json_object_is_type(size, json_type_int) && json_object_get_int64(size) >= 0;
        sizes[i] = json_object_get_uint64(size);
    }
    return ok || damaged(parser, key);
}

/* Version 3 has our names, and version 2 NumPy's, such as "<u2". */
static bool parse_type(const struct parser *parser, struct json_object *json)
{
    const char *name = gi_zarr_text(json, NULL);
    bool is_numpy = strlen(name) == 3 && strchr("<>|", *name);
    parser->array->byte_swapped = is_numpy && *name == (GI_LITTLE_ENDIAN ? '>' : '<');
    if (strcmp(name, "bool") == 0 || strcmp(name, "|b1") == 0)
        name = is_numpy ? "|u1" : "uint8";
    for (enum gi_sample_type type = 0; type < GI_SAMPLE_TYPES; type++) {
        const struct gi_sample_traits *traits = &gi_sample_traits[type];
        parser->array->type = type;
        if (is_numpy ? name[1] == *traits->name && name[2] == '0' + traits->bytes
                     : strcmp(name, traits->name) == 0)
            return true;
    }
    return refuse(parser, "data type", json ? json_object_get_string(json) : "");
}

static bool parse_fill(const struct parser *parser, struct json_object *json)
{
    struct gi_array *array = parser->array;
    const char *text = gi_zarr_text(json, NULL);
    char *end = NULL;
    double value =
        *text ? strtod(text, &end) : json_object_get_double(json); /* takes NaN and Infinity */
    if ((end && *end) || json_object_is_type(json, json_type_array) ||
        json_object_is_type(json, json_type_object))
        return damaged(parser, "fill_value");
    if (strncmp(text, "0x", 2) == 0)
        array->fill = strtoull(text, NULL, 16);
    else if (!gi_sample_traits[array->type].is_float)
        array->fill =
            value < 0 ? (uint64_t)json_object_get_int64(json) : json_object_get_uint64(json);
    else if (array->type == GI_FLOAT64)
        memcpy(&array->fill, &value, sizeof value);
    else
        array->fill = array->type == GI_FLOAT32 ? gi_float_bits((float)value)
                                                : gi_half_from_float((float)value);
    return true;
}

static bool add_filter(const struct parser *parser, const char *name, struct json_object *settings)
{
    static const struct {
        const char *name;
        enum gi_filter_kind kind;
    } known[] = { { "gzip", GI_FILTER_GZIP },     { "zlib", GI_FILTER_ZLIB },
                  { "zstd", GI_FILTER_ZSTD },     { "blosc", GI_FILTER_BLOSC },
                  { "lz4", GI_FILTER_LZ4 },       { "shuffle", GI_FILTER_SHUFFLE },
                  { "crc32c", GI_FILTER_CRC32C }, { "fletcher32", GI_FILTER_FLETCHER32 } };
    static const char prefix[] = "numcodecs.";
    struct gi_array *array = parser->array;
    struct json_object *size = gi_zarr_member(settings, "elementsize");
    const char *bare = strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : name;
    bool is_usual = strcmp(gi_zarr_text(settings, "location"), "start") != 0;
    for (size_t i = 0; i < GI_COUNT(known) && array->filter_count < GI_MAX_FILTERS && is_usual; i++)
        if (strcmp(bare, known[i].name) == 0) {
            array->filters[array->filter_count++] = (struct gi_filter){
                known[i].kind,
                { size ? (unsigned)GI_MIN(json_object_get_uint64(size), 1 << 16) : 4 }
            };
            return true;
        }
    return refuse(parser, "codec", name);
}

static bool parse_version_2(const struct parser *parser, struct json_object *json)
{
    struct gi_array *array = parser->array;
    struct json_object *filters = gi_zarr_member(json, "filters"),
                       *compressor = gi_zarr_member(json, "compressor");
    const char *order = gi_zarr_text(json, "order");
    parser->zarr->separator = *gi_zarr_text(json, "dimension_separator") == '/' ? '/' : '.';
    array->transposed = strcmp(order, "F") == 0;
    for (int i = 0; i < array->rank; i++)
        array->order[i] = array->rank - 1 - i;
    for (size_t i = 0; i < gi_zarr_count(filters); i++)
        if (!add_filter(parser, gi_zarr_text(gi_zarr_item(filters, i), "id"),
                        gi_zarr_item(filters, i)))
            return false;
    return (array->transposed || strcmp(order, "C") == 0 || damaged(parser, "order")) &&
           parse_sizes(parser, gi_zarr_member(json, "chunks"), "chunks", array->chunk) &&
           parse_type(parser, gi_zarr_member(json, "dtype")) &&
           (!compressor || add_filter(parser, gi_zarr_text(compressor, "id"), compressor));
}

static bool add_transpose(const struct parser *parser, struct json_object *codec)
{
    struct gi_array *array = parser->array;
    uint64_t order[GI_MAX_RANK];
    int before[GI_MAX_RANK];
    unsigned seen = 0;
    if (!parse_sizes(parser, setting(codec, "order"), "order", order))
        return false;
    memcpy(before, array->order, sizeof before);
    for (int i = 0; i < array->rank; i++) {
        if (order[i] >= (uint64_t)array->rank || seen >> order[i] & 1)
            return damaged(parser, "order");
        seen |= 1U << order[i];
        array->order[i] = before[order[i]];
        array->transposed |= array->order[i] != i;
    }
    return true;
}

static bool is_swapped(struct json_object *bytes_codec)
{
    return (strcmp(gi_zarr_text(setting(bytes_codec, "endian"), NULL), "big") == 0) ==
           GI_LITTLE_ENDIAN;
}

/* Any transposes, then "bytes", then any filters. */
static bool parse_codecs(const struct parser *parser, struct json_object *codecs)
{
    bool has_bytes = false, ok = true;
    for (int i = 0; i < parser->array->rank; i++)
        parser->array->order[i] = i;
    for (size_t i = 0; i < gi_zarr_count(codecs) && ok; i++) {
        struct json_object *codec = gi_zarr_item(codecs, i);
        if (has_bytes) {
            ok = add_filter(parser, name_of(codec), gi_zarr_member(codec, "configuration"));
        } else if (strcmp(name_of(codec), "transpose") == 0) {
            ok = add_transpose(parser, codec);
        } else {
            has_bytes = strcmp(name_of(codec), "bytes") == 0;
            parser->array->byte_swapped = is_swapped(codec);
            ok = has_bytes || refuse(parser, "codec", name_of(codec));
        }
    }
    return ok && (has_bytes || damaged(parser, "codecs"));
}

static bool parse_shards(const struct parser *parser, struct json_object *codec)
{
    struct gi_zarr_array *zarr = parser->zarr;
    struct json_object *index = setting(codec, "index_codecs");
    uint64_t inner[GI_MAX_RANK] = { 0 };
    if (!parse_sizes(parser, setting(codec, "chunk_shape"), "chunk_shape", inner))
        return false;
    zarr->is_sharded = true;
    zarr->index_entries = 1;
    for (int i = 0; i < zarr->array.rank; i++) {
        uint64_t count = zarr->chunks_in_shard[i] = inner[i] ? zarr->array.chunk[i] / inner[i] : 0;
        if (count == 0 || count * inner[i] != zarr->array.chunk[i] ||
            count > MAX_INDEX_ENTRIES / zarr->index_entries)
            return damaged(parser, "the chunk_shape of a shard");
        zarr->index_entries *= count;
        zarr->array.chunk[i] = inner[i];
    }
    zarr->index_at_start =
        strcmp(gi_zarr_text(setting(codec, "index_location"), NULL), "start") == 0;
    zarr->index_swapped = is_swapped(gi_zarr_item(index, 0));
    zarr->index_has_checksum = strcmp(name_of(gi_zarr_item(index, 1)), "crc32c") == 0;
    if (strcmp(name_of(gi_zarr_item(index, 0)), "bytes") != 0 ||
        gi_zarr_count(index) != 1U + zarr->index_has_checksum)
        return refuse(parser, "shard index", index ? json_object_get_string(index) : "");
    return parse_codecs(parser, setting(codec, "codecs"));
}

static bool parse_version_3(const struct parser *parser, struct json_object *json)
{
    struct gi_zarr_array *zarr = parser->zarr;
    struct json_object *grid = gi_zarr_member(json, "chunk_grid"),
                       *codecs = gi_zarr_member(json, "codecs");
    struct json_object *keys = gi_zarr_member(json, "chunk_key_encoding");
    struct json_object *transformer = gi_zarr_item(gi_zarr_member(json, "storage_transformers"), 0);
    const char *separator = gi_zarr_text(setting(keys, "separator"), NULL);
    zarr->has_key_prefix = strcmp(name_of(keys), "default") == 0;
    zarr->separator = *separator == '/' || (!*separator && zarr->has_key_prefix) ? '/' : '.';
    bool is_sharded = gi_zarr_count(codecs) == 1 &&
                      strcmp(name_of(gi_zarr_item(codecs, 0)), "sharding_indexed") == 0;
    return (strcmp(name_of(grid), "regular") == 0 || refuse(parser, "chunk grid", name_of(grid))) &&
           (zarr->has_key_prefix || strcmp(name_of(keys), "v2") == 0 ||
            refuse(parser, "key encoding", name_of(keys))) &&
           (!transformer || refuse(parser, "storage transformer", name_of(transformer))) &&
           parse_sizes(parser, setting(grid, "chunk_shape"), "chunk_shape", zarr->array.chunk) &&
           parse_type(parser, gi_zarr_member(json, "data_type")) &&
           (is_sharded ? parse_shards(parser, gi_zarr_item(codecs, 0))
                       : parse_codecs(parser, codecs));
}

bool gi_zarr_parse_array(struct json_object *json, const char *name, struct gi_zarr_array *zarr,
                         struct gi_error *err)
{
    struct parser parser = { zarr, &zarr->array, name, err };
    struct json_object *shape = gi_zarr_member(json, "shape");
    int version = json_object_get_int(gi_zarr_member(json, "zarr_format"));
    *zarr = (struct gi_zarr_array){ .array = { .rank = (int)gi_zarr_count(shape) } };
    if (version != 2 && version != 3)
        return damaged(&parser, "zarr_format");
    if (shape && (zarr->array.rank < 2 || zarr->array.rank > GI_MAX_RANK))
        return gi_array_prepare(&zarr->array, name, err); /* which refuses it */
    for (int i = 0; i < GI_MAX_RANK; i++)
        zarr->chunks_in_shard[i] = 1;
    return parse_sizes(&parser, shape, "shape", zarr->array.shape) &&
           (version == 2 ? parse_version_2 : parse_version_3)(&parser, json) &&
           parse_fill(&parser, gi_zarr_member(json, "fill_value")) &&
           gi_array_prepare(&zarr->array, name, err);
}

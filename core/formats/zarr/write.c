/* Writes an OME-Zarr image. Rows go straight to their place in the chunks' files, so no chunk waits
 * in memory, however many frames it spans. The thread that completes a chunk then compresses it. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/json.h"
#include "core/codec/stored_samples.h"
#include "core/formats/array/meaning.h"
#include "core/formats/pyramid.h"
#include "core/formats/zarr/metadata.h"
#include "core/formats/zarr/zarr.h"

enum { KEY_BYTES = 96 };

struct level {
    struct gi_array array;
    atomic_uint *rows_in; /* by chunk, if they are compressed: its rows so far, of all its frames */
};

struct writer {
    int folder;
    const char *name;
    const struct gi_layout *layout;
    const struct gi_zarr_options *options;
    struct level levels[GI_ZARR_MAX_LEVELS];
};

/* Makes any missing folders. -1, with errno set, on failure. */
static int open_key(const struct writer *writer, char *key)
{
    int fd = openat(writer->folder, key, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    for (char *slash = key; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        if (faccessat(writer->folder, key, F_OK, 0) != 0 &&
            mkdirat(writer->folder, key, 0777) != 0 && errno != EEXIST)
            return -1;
    }
    return openat(writer->folder, key, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
}

static bool close_key(const struct writer *writer, int fd, bool ok, struct gi_error *err)
{
    ok = ok || gi_fail_errno(err, writer->name, "write");
    return (fd < 0 || close(fd) == 0 || !ok || gi_fail_errno(err, writer->name, "write")) && ok;
}

/* Closes the JSON, and frees it. */
static bool write_json(const struct writer *writer, int level, const char *name,
                       struct gi_json *json, struct gi_error *err)
{
    while (json->depth > 0)
        gi_json_close(json);
    char *key = level < 0 ? gi_copy(name) : gi_sprintf("%d/%s", level, name);
    int fd = open_key(writer, key);
    bool ok = close_key(writer, fd,
                        fd >= 0 && gi_write_at(fd, json->text.chars, json->text.length, 0), err);
    free(key);
    free(json->text.chars);
    return ok;
}

static struct gi_json begin_node(const struct writer *writer, const char *type)
{
    struct gi_json json = { 0 };
    gi_json_object(&json, NULL);
    gi_json_int(&json, "zarr_format", writer->options->version);
    if (writer->options->version == 3)
        gi_json_string(&json, "node_type", type);
    return json;
}

static bool write_group(const struct writer *writer, struct gi_error *err)
{
    int version = writer->options->version;
    struct gi_json json = begin_node(writer, "group");
    if (version == 2) {
        if (!write_json(writer, -1, ".zgroup", &json, err))
            return false;
        json = (struct gi_json){ 0 };
        gi_json_object(&json, NULL);
    } else {
        gi_json_object(&json, "attributes");
        gi_json_object(&json, "ome");
        gi_json_string(&json, "version", "0.5");
    }
    const struct gi_array_output *output = writer->layout->details;
    gi_ome_zarr_describe(&json, output, writer->options->levels, version);
    if (output->channel_names)
        gi_ome_zarr_name_channels(&json, output->channel_names, writer->layout->type);
    return write_json(writer, -1, version == 2 ? ".zattrs" : "zarr.json", &json, err);
}

static void add_sizes(struct gi_json *json, const char *key, const uint64_t *sizes, int rank)
{
    gi_json_array(json, key);
    for (int i = 0; i < rank; i++)
        gi_json_int(json, NULL, (int64_t)sizes[i]);
    gi_json_close(json);
}

/* Leaves its configuration open. */
static void begin_extension(struct gi_json *json, const char *key, const char *name)
{
    gi_json_object(json, key);
    gi_json_string(json, "name", name);
    gi_json_object(json, "configuration");
}

static void end_extension(struct gi_json *json)
{
    gi_json_close(json);
    gi_json_close(json);
}

static void describe_version_2(struct gi_json *json, const struct gi_array *array,
                               const char *codec)
{
    const struct gi_sample_traits *traits = &gi_sample_traits[array->type];
    const char *order = traits->bytes == 1 ? "|" : GI_LITTLE_ENDIAN ? "<" : ">";
    add_sizes(json, "chunks", array->chunk, array->rank);
    gi_json_string(json, "dtype",
                   (char[]){ *order, *traits->name, (char)('0' + traits->bytes), '\0' });
    gi_json_string(json, "order", "C");
    gi_json_string(json, "dimension_separator", "/");
    gi_json_string(json, "filters", NULL);
    if (!codec) {
        gi_json_string(json, "compressor", NULL);
        return;
    }
    gi_json_object(json, "compressor");
    gi_json_string(json, "id", codec);
    gi_json_int(json, "level", 1);
}

static void describe_version_3(struct gi_json *json, const struct gi_array *array,
                               const char *codec, const struct gi_array_output *output)
{
    gi_json_string(json, "data_type", gi_sample_traits[array->type].name);
    gi_json_array(json, "dimension_names");
    for (int i = 0; i < array->rank; i++)
        gi_json_string(json, NULL, (char[]){ (char)tolower(output->axes[i].letter), '\0' });
    gi_json_close(json);
    begin_extension(json, "chunk_grid", "regular");
    add_sizes(json, "chunk_shape", array->chunk, array->rank);
    end_extension(json);
    begin_extension(json, "chunk_key_encoding", "default");
    gi_json_string(json, "separator", "/");
    end_extension(json);
    gi_json_array(json, "codecs");
    begin_extension(json, NULL, "bytes");
    gi_json_string(json, "endian", GI_LITTLE_ENDIAN ? "little" : "big");
    end_extension(json);
    if (!codec)
        return;
    begin_extension(json, NULL, codec);
    gi_json_int(json, "level", 1);
    if (array->filters->kind == GI_FILTER_ZSTD)
        gi_json_bool(json, "checksum", true);
}

/* In `missing_value`, as xarray spells `_FillValue` differently in each version of Zarr. `json` is
 * the array's own. */
static bool tag_nodata(const struct writer *writer, int level, struct gi_json *json,
                       struct gi_error *err)
{
    if (!gi_array_tags_nodata(writer->layout))
        return true;
    if (writer->options->version == 3) {
        gi_json_object(json, "attributes");
        gi_json_any_number(json, "missing_value", writer->layout->nodata);
        gi_json_close(json);
        return true;
    }
    struct gi_json attributes = { 0 };
    gi_json_object(&attributes, NULL);
    gi_json_any_number(&attributes, "missing_value", writer->layout->nodata);
    return write_json(writer, level, ".zattrs", &attributes, err);
}

static bool start_level(struct writer *writer, int level, struct gi_error *err)
{
    const struct gi_array_output *output = writer->layout->details;
    struct gi_array *array = &writer->levels[level].array;
    enum gi_compression compression = writer->layout->compression;
    uint64_t wanted[GI_ZARR_OUTPUT_AXES], chunks = 1;
    gi_zarr_parse_chunks(writer->options->chunks, wanted);
    *array = (struct gi_array){
        .rank = output->rank,
        .type = writer->layout->type,
        .filter_count = compression != GI_UNCOMPRESSED,
        .filters = { { .kind = compression == GI_ZSTD ? GI_FILTER_ZSTD : GI_FILTER_GZIP } }
    };
    for (int i = 0; i < array->rank; i++) {
        array->shape[i] = GI_DIV_UP(output->axes[i].length, i >= array->rank - 2 ? 1U << level : 1);
        array->chunk[i] = GI_MIN(wanted[GI_ZARR_OUTPUT_AXES - array->rank + i], array->shape[i]);
        chunks *= GI_DIV_UP(array->shape[i], array->chunk[i]);
    }
    if (!gi_array_prepare(array, writer->name, err))
        return false;
    const char *codec = compression == GI_ZSTD ? "zstd" : compression == GI_DEFLATE ? "gzip" : NULL;
    writer->levels[level].rows_in = codec ? GI_NEW(atomic_uint, chunks) : NULL;
    struct gi_json json = begin_node(writer, "array");
    add_sizes(&json, "shape", array->shape, array->rank);
    gi_json_int(&json, "fill_value", 0);
    if (!tag_nodata(writer, level, &json, err)) {
        free(json.text.chars);
        return false;
    }
    if (writer->options->version == 2)
        describe_version_2(&json, array, codec);
    else
        describe_version_3(&json, array, codec, output);
    return write_json(writer, level, writer->options->version == 2 ? ".zarray" : "zarr.json", &json,
                      err);
}

static void close_writer(void *state)
{
    struct writer *writer = state;
    for (int level = 0; level < writer->options->levels; level++)
        free(writer->levels[level].rows_in);
    free(writer);
}

static void *open_writer(int fd, const char *name, const struct gi_layout *layout,
                         uint64_t *pixels_at, struct gi_error *err)
{
    (void)pixels_at;
    struct writer *writer = GI_NEW(struct writer, 1);
    *writer =
        (struct writer){ .folder = fd, .name = name, .layout = layout, .options = layout->options };
    bool ok = write_group(writer, err);
    for (int level = 0; level < writer->options->levels && ok; level++)
        ok = start_level(writer, level, err);
    if (ok)
        return writer;
    close_writer(writer);
    return NULL;
}

/* False with errno set. */
static bool compress_file(int fd, const struct gi_array *array)
{
    struct gi_bytes plain = { malloc(gi_array_chunk_bytes(array)), gi_array_chunk_bytes(array) },
                    packed = { 0 };
    ssize_t got = plain.data ? gi_read_up_to(fd, plain.data, plain.count, 0) : -1;
    if (got >= 0) {
        memset(plain.data + got, 0, plain.count - (size_t)got);
        packed = gi_filter_compress(array->filters->kind, plain);
    }
    bool ok = packed.data && gi_write_at(fd, packed.data, packed.count, 0) &&
              ftruncate(fd, (off_t)packed.count) == 0;
    free(plain.data);
    free(packed.data);
    return ok;
}

/* Writes rows as wide as a chunk, which start at the sample `at` and end within its chunk. */
static bool write_piece(const struct writer *writer, int level, const uint64_t *at,
                        const uint8_t *samples, unsigned rows, struct gi_error *err)
{
    const struct gi_array *array = &writer->levels[level].array;
    char key[KEY_BYTES],
        *end = key + sprintf(key, writer->options->version == 2 ? "%d" : "%d/c", level);
    uint64_t number = 0, offset = 0, all_rows = 1,
             size = (uint64_t)gi_sample_traits[array->type].bytes;
    for (int i = 0; i < array->rank; i++) {
        uint64_t chunk = array->chunk[i], place = at[i] / chunk;
        end += sprintf(end, "/%d", (int)place);
        number = number * GI_DIV_UP(array->shape[i], chunk) + place;
        offset = offset * chunk + at[i] % chunk;
        all_rows *= i + 1 < array->rank ? GI_MIN(chunk, array->shape[i] - place * chunk) : 1;
    }
    size_t row_bytes = array->chunk[array->rank - 1] * size, bytes = gi_array_chunk_bytes(array);
    atomic_uint *rows_in = writer->levels[level].rows_in;
    int fd = open_key(writer, key);
    bool ok = fd >= 0 && gi_write_at(fd, samples, rows * row_bytes, offset * size);
    if (ok && rows_in && atomic_fetch_add(&rows_in[number], rows) + rows == all_rows)
        ok = compress_file(fd, array);
    else if (ok && !rows_in && offset == 0 && all_rows * row_bytes < bytes)
        ok = ftruncate(fd, (off_t)bytes) == 0; /* a chunk at the edge is stored whole too */
    return close_key(writer, fd, ok, err);
}

static bool write_channel(const struct writer *writer, int level, int page, int channel,
                          struct gi_rows rows, const uint8_t *samples, struct gi_error *err)
{
    const struct gi_array *array = &writer->levels[level].array;
    int y = array->rank - 2, height = (int)array->chunk[y], width = (int)array->chunk[y + 1];
    uint64_t at[GI_MAX_RANK] = { 0 },
             frame = gi_array_output_frame(writer->layout->details, page, channel);
    for (int i = y - 1; i >= 0; frame /= array->shape[i--])
        at[i] = frame % array->shape[i];
    struct gi_shape shape = { (int)array->shape[y + 1], 0, writer->layout->shapes->channels };
    size_t pitch = gi_row_bytes((struct gi_shape){ width, 1, 1 }, array->type);
    bool is_direct = shape.channels == 1 && width == shape.width, ok = true;
    uint8_t *plane = is_direct ? NULL : gi_resize(NULL, (size_t)GI_MIN(rows.count, height), pitch);
    for (int row = rows.first; row < rows.first + rows.count; row += shape.height) {
        shape.height = GI_MIN(rows.first + rows.count - row, height - row % height);
        for (int x = 0; x < shape.width && ok; x += width) {
            struct gi_span columns = { x, GI_MIN(width, shape.width - x) };
            if (plane && columns.count < width)
                memset(plane, 0, (size_t)shape.height * pitch);
            if (plane)
                gi_extract_channel(samples, shape, array->type, channel, columns, plane, pitch);
            at[y] = (uint64_t)row;
            at[y + 1] = (uint64_t)x;
            ok = write_piece(writer, level, at, plane ? plane : samples, (unsigned)shape.height,
                             err);
        }
        samples += (size_t)shape.height * gi_row_bytes(shape, array->type);
    }
    free(plane);
    return ok;
}

static bool write_rows(void *state, int page, struct gi_rows rows, void *samples,
                       struct gi_error *err)
{
    const struct writer *writer = state;
    struct gi_shape shape = writer->layout->shapes[page];
    shape.height = rows.count;
    for (int level = 0; level < writer->options->levels; level++) {
        if (level > 0) {
            gi_halve_rows(writer->layout, shape, samples, samples);
            shape = gi_halve_shape(shape);
        }
        for (int channel = 0; channel < shape.channels; channel++)
            if (!write_channel(writer, level, page, channel,
                               (struct gi_rows){ rows.first >> level, shape.height }, samples, err))
                return false;
    }
    return true;
}

static char *describe(const struct gi_layout *layout, struct gi_inheritance *inheritance)
{
    gi_array_describe(layout, inheritance);
    return NULL;
}

/* The rows of one write give whole rows of every level. */
static int row_step(const struct gi_layout *layout, int page)
{
    (void)page;
    return 1 << (((const struct gi_zarr_options *)layout->options)->levels - 1);
}

static uint64_t thread_bytes(const struct gi_layout *layout)
{
    struct gi_shape shape = *layout->shapes;
    uint64_t sizes[GI_ZARR_OUTPUT_AXES];
    gi_zarr_parse_chunks(((const struct gi_zarr_options *)layout->options)->chunks, sizes);
    double chunk = (double)GI_MIN(sizes[3], (uint64_t)shape.height) *
                   (double)GI_MIN(sizes[4], (uint64_t)shape.width) *
                   gi_sample_traits[layout->type].bytes;
    chunk =
        GI_MIN(chunk * (double)sizes[0] * (double)sizes[1] * (double)sizes[2], GI_MAX_CHUNK_BYTES);
    /* A band has at least a step of rows, in about four buffers. */
    uint64_t rows = 4 * (uint64_t)(GI_MIN(row_step(layout, 0), shape.height) - 1);
    return rows * gi_row_bytes(shape, GI_FLOAT32) +
           (layout->compression == GI_UNCOMPRESSED ? 0 : 2 * (uint64_t)chunk);
}

const struct gi_encoder gi_zarr_encoder = { .describe = describe,
                                            .open = open_writer,
                                            .write = write_rows,
                                            .close = close_writer,
                                            .row_step = row_step,
                                            .thread_bytes = thread_bytes };

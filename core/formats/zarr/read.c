/* Finds an array in a store, and fetches its chunks. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/codec/block_cache.h"
#include "core/codec/stored_samples.h"
#include "core/formats/kept.h"
#include "core/formats/registry.h"
#include "core/formats/zarr/metadata.h"
#include "core/formats/zarr/zarr.h"
#include "core/fs/file_list.h"
#include "core/fs/folders.h"

enum { MAX_METADATA_BYTES = 64 << 20, MAX_GROUP_DEPTH = 8, INDEX_ENTRY_BYTES = 16 };

struct store {
    struct gi_zarr_array zarr;
    char *folder; /* of the array */
    _Atomic int64_t
        suspect_from_ns; /* an mtime from which on a file may have changed in this run */
};

/* `*fd` is -1 if there is no such file. A link that leads nowhere is an error, not a hole. */
static bool open_if_present(const char *path, int *fd, uint64_t *size, struct gi_error *err)
{
    struct gi_file_identity identity = { 0 };
    struct stat status;
    *fd = gi_open_input(path, &identity, err);
    *size = identity.size;
    return *fd >= 0 || (lstat(path, &status) != 0 && errno == ENOENT);
}

/* `*json` is NULL if there is no such file. */
static bool read_json(const char *folder, const char *name, struct json_object **json,
                      struct gi_error *err)
{
    char *path = gi_sprintf("%s/%s", folder, name);
    uint64_t size;
    int fd;
    bool ok = open_if_present(path, &fd, &size, err);
    *json = NULL;
    if (fd >= 0) {
        char *text = gi_alloc(GI_MIN(size, MAX_METADATA_BYTES) + 1, 1);
        ok = gi_read_at(fd, path, text, GI_MIN(size, MAX_METADATA_BYTES), 0, err) &&
             ((*json = gi_zarr_parse_json(text)) ||
              gi_fail(err, GI_BAD_FILE, "%s: damaged Zarr metadata: it is not a whole JSON object",
                      path));
        free(text);
        close(fd);
    }
    free(path);
    return ok;
}

/* An array or a group, of either version. */
struct node {
    struct json_object *json;               /* zarr.json, .zarray or .zattrs; or NULL */
    struct json_object *attributes, *image; /* within it: see gi_ome_zarr_image */
    bool is_array;
};

static bool read_node(const char *folder, struct node *node, struct gi_error *err)
{
    *node = (struct node){ 0 };
    if (!gi_is_folder(folder))
        return true;
    if (!read_json(folder, "zarr.json", &node->json, err))
        return false;
    if (node->json) {
        node->is_array = strcmp(gi_zarr_text(node->json, "node_type"), "array") == 0;
        node->attributes = gi_zarr_member(node->json, "attributes");
        node->image = gi_ome_zarr_image(node->attributes);
        return true;
    }
    if (!read_json(folder, ".zarray", &node->json, err))
        return false;
    node->is_array = node->json != NULL;
    if (!node->is_array && !read_json(folder, ".zattrs", &node->json, err))
        return false;
    node->attributes = node->json;
    node->image = gi_ome_zarr_image(node->attributes);
    return true;
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return gi_natural_compare((*a)->d_name, (*b)->d_name);
}

static void list_arrays(struct gi_image_file *file, const char *folder, int depth)
{
    struct dirent **entries = NULL;
    int count = depth < MAX_GROUP_DEPTH ? scandir(folder, &entries, NULL, compare_names) : 0;
    for (int i = 0; i < count; i++) {
        char *path = gi_sprintf("%s/%s", folder, entries[i]->d_name);
        struct node node = { 0 };
        struct gi_error unused;
        if (*entries[i]->d_name != '.' && read_node(path, &node, &unused) && !node.is_array &&
            entries[i]->d_type != DT_LNK)
            list_arrays(file, path, depth + 1);
        if (node.is_array && gi_zarr_count(gi_zarr_member(node.json, "shape")) >= 2)
            *GI_APPEND(file->datasets, file->dataset_count) =
                gi_copy(path + strlen(file->path) + 1);
        json_object_put(node.json);
        free(path);
        free(entries[i]);
    }
    free(entries);
}

/* Takes the axes from the group of which the array is a level, if there is one. */
static bool find_axes(struct gi_image_file *file, const struct store *store, struct gi_error *err)
{
    const struct gi_array *array = &store->zarr.array;
    struct gi_array_axis axes[GI_MAX_RANK] = { 0 };
    for (int i = 0; i < array->rank; i++)
        axes[i].length = array->shape[i];
    char *group = gi_copy(store->folder), *names = NULL;
    bool ok = true;
    for (char *slash; ok && (slash = strrchr(group, '/')) && strlen(group) >= strlen(file->path);) {
        struct node node;
        const char *level, *own = store->folder + (slash + 1 - group);
        *slash = '\0';
        ok = read_node(group, &node, err);
        for (size_t i = 0; (level = gi_ome_zarr_level(node.image, i)); i++)
            if (!names && strcmp(level, own) == 0) {
                gi_ome_zarr_axes(node.image, i, array->rank, axes);
                names = gi_ome_zarr_channel_names(node.attributes);
            }
        json_object_put(node.json);
    }
    free(group);
    gi_array_apply_axes(file, axes, array->rank);
    if (names && file->hyperstacks)
        file->hyperstacks->channel_names =
            (char *)gi_image_file_keep(file, names, strlen(names) + 1);
    free(names);
    return ok;
}

/* Version 2 has the attributes in a file of their own. */
static bool find_meaning(struct gi_image_file *file, const struct store *store,
                         struct json_object *json, struct gi_error *err)
{
    struct json_object *attributes = json_object_get(gi_zarr_member(json, "attributes"));
    if (!attributes && !read_json(store->folder, ".zattrs", &attributes, err))
        return false;
    gi_zarr_apply_meaning(file, json, attributes);
    json_object_put(attributes);
    return true;
}

/* The store's stamp covers only what lies within it. */
static bool descend(struct store *store, const char *path, struct gi_error *err)
{
    path += strspn(path, "/");
    char *padded = gi_sprintf("/%s/", path), *group = store->folder;
    bool ok = !strstr(padded, "/../") ||
              gi_fail(err, GI_BAD_FILE, "%s: the path '%s' leads out of the store", group, path);
    store->folder =
        gi_sprintf("%s%s%.*s", group, *path ? "/" : "", (int)gi_length_without_slashes(path), path);
    free(padded);
    free(group);
    return ok;
}

static bool find_array(struct gi_image_file *file, struct store *store, struct node *node,
                       struct gi_error *err)
{
    if (!descend(store, file->dataset ? file->dataset : "", err) ||
        !read_node(store->folder, node, err))
        return false;
    const char *level = gi_ome_zarr_level(node->image, 0);
    if (!node->is_array && (!file->dataset || !level))
        list_arrays(file, file->path, 0);
    if (node->is_array || !level)
        return node->is_array || gi_choose_dataset(file, err);
    struct json_object *group = node->json;
    node->json = NULL;
    bool ok = descend(store, level, err) && read_node(store->folder, node, err) &&
              (node->is_array ||
               gi_fail(err, GI_BAD_FILE, "%s: the image's first level is missing", store->folder));
    json_object_put(group);
    return ok;
}

static bool probe(int fd, struct gi_image_file *file, struct gi_error *err)
{
    (void)fd;
    struct store *store = file->driver = GI_NEW(struct store, 1);
    struct node node = { 0 };
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now); /* the clock that mtimes come from */
    store->suspect_from_ns = gi_nanoseconds(now);
    store->folder = gi_copy(file->path);
    bool ok = find_array(file, store, &node, err) &&
              gi_zarr_parse_array(node.json, store->folder, &store->zarr, err);
    for (uint64_t frame = 0; ok && frame < gi_array_frames(&store->zarr.array); frame++) {
        struct gi_page *page = GI_APPEND(file->pages, file->page_count);
        *page = gi_array_page(&store->zarr.array, frame);
        page->reader_bytes += 2 * store->zarr.index_entries * INDEX_ENTRY_BYTES;
    }
    ok = ok && find_axes(file, store, err) && find_meaning(file, store, node.json, err);
    json_object_put(node.json);
    return ok;
}

static void release(void *driver)
{
    struct store *store = driver;
    gi_block_cache_forget(&store->zarr.array);
    free(store->folder);
    free(store);
}

struct reader {
    struct gi_array_reader rows;
    const struct gi_image_file *file;
    struct store *store;
    /* The file of the last chunk. */
    char *path;
    int fd;
    uint64_t size;
    struct gi_buffer index;
};

static void close_chunk_file(struct reader *reader)
{
    if (reader->fd >= 0)
        close(reader->fd);
    reader->fd = -1;
    free(reader->path);
    reader->path = NULL;
}

static bool read_index(struct reader *reader, struct gi_error *err)
{
    const struct gi_zarr_array *zarr = &reader->store->zarr;
    size_t bytes = zarr->index_entries * INDEX_ENTRY_BYTES,
           stored = bytes + (zarr->index_has_checksum ? 4 : 0);
    if (reader->size < stored)
        return gi_fail_cut_short(err, reader->path);
    if (!gi_buffer_reserve(&reader->index, bytes + stored, err))
        return false;
    struct gi_bytes index = { reader->index.data, bytes }, checked = { index.data + bytes, stored };
    if (!gi_read_at(reader->fd, reader->path, zarr->index_has_checksum ? checked.data : index.data,
                    stored, zarr->index_at_start ? 0 : reader->size - stored, err))
        return false;
    if (zarr->index_has_checksum &&
        !gi_filter_undo(&(struct gi_filter){ .kind = GI_FILTER_CRC32C }, checked, &index))
        return gi_fail(err, GI_BAD_FILE,
                       "%s: the shard is damaged or cut short: its index fails its checksum",
                       reader->path);
    if (zarr->index_swapped)
        gi_swap_samples(index.data, bytes, 64);
    return true;
}

static bool open_chunk_file(struct reader *reader, const uint64_t *place, struct gi_error *err)
{
    const struct gi_zarr_array *zarr = &reader->store->zarr;
    struct gi_text path = { 0 };
    gi_text_printf(&path, "%s/%s", reader->store->folder, zarr->has_key_prefix ? "c" : "");
    for (int i = 0; i < zarr->array.rank; i++) {
        gi_text_add(&path, &zarr->separator, i > 0 || zarr->has_key_prefix);
        gi_text_printf(&path, "%ju", (uintmax_t)(place[i] / zarr->chunks_in_shard[i]));
    }
    if (reader->path && strcmp(reader->path, path.chars) == 0) {
        free(path.chars);
        return true;
    }
    close_chunk_file(reader);
    reader->rows.name = reader->path = path.chars;
    if (open_if_present(reader->path, &reader->fd, &reader->size, err) &&
        (reader->fd < 0 || !zarr->is_sharded || read_index(reader, err)))
        return true;
    reader->rows.name = reader->store->folder;
    close_chunk_file(reader);
    return false;
}

/* Of the chunk's file or, if it has none, of the nearest folder above, which a deletion changes. */
static int64_t chunk_mtime(const struct reader *reader)
{
    struct stat status;
    bool found = reader->fd >= 0 && fstat(reader->fd, &status) == 0;
    char *path = gi_copy(reader->path);
    for (char *slash; !found && (slash = strrchr(path, '/'));) {
        *slash = '\0';
        found = stat(path, &status) == 0;
    }
    free(path);
    return found ? gi_nanoseconds(status.st_mtim) : INT64_MAX;
}

/* A chunk that is deleted during the run must not pass for the fill value. A late mtime may also
 * come from a server's clock, so the store's stamp decides. */
static bool check_unchanged(const struct reader *reader, struct gi_error *err)
{
    const struct gi_image_file *file = reader->file;
    struct gi_folder_stamp stamp;
    if (chunk_mtime(reader) < reader->store->suspect_from_ns)
        return true;
    if (!gi_folder_stamp(file->path, &stamp) || (int64_t)stamp.hash != file->identity.modified_ns)
        return gi_fail_changed(err, file->path);
    reader->store->suspect_from_ns = stamp.newest_ns + 1;
    return true;
}

static bool fetch(void *context, const uint64_t *place, struct gi_stored_chunk *chunk,
                  struct gi_error *err)
{
    struct reader *reader = context;
    const struct gi_zarr_array *zarr = &reader->store->zarr;
    if (!open_chunk_file(reader, place, err))
        return false;
    uint64_t at = 0, bytes = reader->size, entry = 0;
    if (zarr->is_sharded && reader->fd >= 0) {
        for (int i = 0; i < zarr->array.rank; i++)
            entry = entry * zarr->chunks_in_shard[i] + place[i] % zarr->chunks_in_shard[i];
        at = ((const uint64_t *)reader->index.data)[2 * entry];
        bytes = ((const uint64_t *)reader->index.data)[2 * entry + 1];
    }
    chunk->missing = reader->fd < 0 || (at == UINT64_MAX && bytes == UINT64_MAX);
    if (chunk->missing)
        return check_unchanged(reader, err);
    if (at > reader->size || bytes > reader->size - at)
        return gi_fail_cut_short(err, reader->path);
    return gi_stored_chunk_reserve(&zarr->array, chunk, bytes, reader->path, err) &&
           gi_read_at(reader->fd, reader->path, chunk->buffer->data, bytes, at, err) &&
           check_unchanged(reader, err);
}

static void *open_reader(int fd, const struct gi_image_file *file)
{
    (void)fd;
    struct store *store = file->driver;
    struct reader *reader = GI_NEW(struct reader, 1);
    *reader = (struct reader){ .rows = { .array = &store->zarr.array,
                                         .name = store->folder,
                                         .fetch = fetch,
                                         .context = reader },
                               .file = file,
                               .store = store,
                               .fd = -1 };
    return reader;
}

static bool read_rows(void *state, const struct gi_page *page, struct gi_rows rows,
                      struct gi_span columns, uint8_t *samples, struct gi_error *err)
{
    return gi_array_read(&((struct reader *)state)->rows, page->address, rows, columns, samples,
                         err);
}

static void close_reader(void *state)
{
    struct reader *reader = state;
    gi_array_reader_free(&reader->rows);
    close_chunk_file(reader);
    gi_buffer_free(&reader->index);
    free(reader);
}

const struct gi_decoder gi_zarr_decoder = { .probe = probe,
                                            .open = open_reader,
                                            .read = read_rows,
                                            .close = close_reader,
                                            .release = release };

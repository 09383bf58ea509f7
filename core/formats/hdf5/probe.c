/* Finds where the frames of a dataset lie, following links and the sources of a virtual dataset. */
#include <unistd.h>

#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/codec/block_cache.h"
#include "core/codec/stored_samples.h"
#include "core/formats/hdf5/driver.h"
#include "core/formats/hdf5/header.h"
#include "core/formats/hdf5/search.h"
#include "core/fs/paths.h"

enum {
    LIBRARY_BLOCK_BYTES =
        8 << 20, /* that the library decodes at a time, where there are no chunks */
    /* Each lookup of a chunk's address scans the index, so that all of them take quadratic time. */
    MOST_LOOKUPS = 4096,
    MAX_NESTING = 8,
    MAX_PARTS = 1 << 20,
    NAME_BYTES = 4096,
};

struct probing {
    struct gi_image_file *file;
    struct gi_hdf5_image *image;
    struct gi_error *err;
};

static bool describe_type(struct gi_hdf5_part *part, hid_t type, struct gi_error *err)
{
    static const enum gi_sample_type types[3][4] = { { GI_UINT8, GI_UINT16, GI_UINT32, GI_UINT64 },
                                                     { GI_INT8, GI_INT16, GI_INT32, GI_INT64 },
                                                     { GI_FLOAT32, GI_FLOAT16, GI_FLOAT32,
                                                       GI_FLOAT64 } };
    static const size_t biases[] = { 0, 15, 127, 1023 };
    if (gi_h5.H5Tget_class(type) == H5T_ENUM) /* as h5py stores booleans */
        type = gi_h5_keep(gi_h5.H5Tget_super(type));
    H5T_class_t class = gi_h5.H5Tget_class(type);
    if (class != H5T_INTEGER && class != H5T_FLOAT)
        return gi_fail(err, GI_BAD_FILE, "%s: its samples are not plain numbers", part->label);
    size_t size = gi_h5.H5Tget_size(type), rank = (size_t)(size > 1) + (size > 2) + (size > 4);
    H5T_order_t order = gi_h5.H5Tget_order(type);
    part->converts =
        size != 1U << rank || gi_h5.H5Tget_precision(type) != 8 * size ||
        (order != H5T_ORDER_LE && order != H5T_ORDER_BE) ||
        (class == H5T_FLOAT && (rank == 0 || gi_h5.H5Tget_ebias(type) != biases[rank]));
    part->array.type =
        types[class == H5T_FLOAT ? 2 : gi_h5.H5Tget_sign(type) != H5T_SGN_NONE][rank];
    if (part->converts && part->array.type == GI_FLOAT16)
        part->array.type = GI_FLOAT32;
    part->array.byte_swapped =
        !part->converts && size > 1 && (order == H5T_ORDER_LE) != GI_LITTLE_ENDIAN;
    return true;
}

static bool describe_filters(struct gi_hdf5_part *part, hid_t properties, struct gi_error *err)
{
    struct gi_array *array = &part->array;
    int count = gi_h5.H5Pget_nfilters(properties);
    for (int i = 0; i < count; i++) {
        unsigned values[GI_COUNT(array->filters->values)], flags;
        size_t value_count = GI_COUNT(values);
        char name[64] = "";
        struct gi_filter filter;
        H5Z_filter_t id = gi_h5.H5Pget_filter2(properties, (unsigned)i, &flags, &value_count,
                                               values, sizeof name, name, NULL);
        bool is_ours = gi_h5_filter(id, value_count, values, &filter);
        if (!is_ours && id != H5Z_FILTER_NBIT && id != H5Z_FILTER_SCALEOFFSET)
            return gi_fail(err, GI_BAD_FILE, "%s: the HDF5 filter %d (%s) is not supported",
                           part->label, id, *name ? name : "unknown");
        if (is_ours && !gi_filter_prepare(filter.kind, part->label, err))
            return false;
        if (is_ours && array->filter_count < GI_MAX_FILTERS)
            array->filters[array->filter_count++] = filter;
        else
            part->by_library = true;
    }
    return true;
}

/* Some versions of the library leave the user block out of a chunk's address, and mistake the place
 * of a chunk if an axis other than the first can grow. */
static bool has_true_addresses(hid_t dataset, const hsize_t *most, int rank)
{
    hsize_t user_block = 1;
    gi_h5.H5Pget_userblock(
        gi_h5_keep(gi_h5.H5Fget_create_plist(gi_h5_keep(gi_h5.H5Iget_file_id(dataset)))),
        &user_block);
    for (int i = 1; i < rank; i++)
        if (most[i] == H5S_UNLIMITED)
            return false;
    return user_block == 0;
}

static void describe_chunks(struct gi_hdf5_part *part, hid_t properties, bool is_chunked)
{
    struct gi_array *array = &part->array;
    hsize_t chunk[GI_MAX_RANK] = { 0 };
    unsigned options = 0;
    if (is_chunked) {
        gi_h5.H5Pget_chunk(properties, array->rank, chunk);
        gi_h5.H5Pget_chunk_opts(properties, &options);
    }
    uint64_t width = GI_MAX(array->shape[array->rank - 1], 1);
    uint64_t rows =
        GI_MAX(LIBRARY_BLOCK_BYTES / (uint64_t)gi_sample_traits[array->type].bytes / width, 1);
    for (int i = 0; i < array->rank; i++)
        array->chunk[i] = is_chunked             ? chunk[i]
                          : i == array->rank - 1 ? width
                          : i == array->rank - 2 ? GI_MIN(rows, array->shape[i])
                                                 : 1;
    part->by_library |= !is_chunked || part->converts || options != 0;
    if (part->by_library)
        array->filter_count = 0;
}

static bool describe(struct gi_hdf5_part *part, hid_t dataset, hid_t properties,
                     struct gi_error *err)
{
    struct gi_array *array = &part->array;
    hid_t space = gi_h5_keep(gi_h5.H5Dget_space(dataset));
    hsize_t shape[GI_MAX_RANK], most[GI_MAX_RANK];
    if (properties < 0 || space < 0)
        return gi_h5_fail(part->label, "cannot read", err);
    array->rank = gi_h5.H5Sget_simple_extent_ndims(space);
    if (array->rank < 2 || array->rank > GI_MAX_RANK)
        return gi_array_prepare(array, part->label, err); /* which refuses it */
    if (gi_h5.H5Pget_external_count(properties) > 0)
        return gi_fail(err, GI_BAD_FILE, "%s: samples in external raw files are not supported",
                       part->label);
    gi_h5.H5Sget_simple_extent_dims(space, shape, most);
    for (int i = 0; i < array->rank; i++)
        if ((array->shape[i] = shape[i]) > most[i])
            return gi_fail(err, GI_BAD_FILE,
                           "%s: damaged: it claims more than its own largest size", part->label);
    hid_t type = gi_h5_keep(gi_h5.H5Dget_type(dataset));
    if (!describe_type(part, type, err) || !describe_filters(part, properties, err))
        return false;
    describe_chunks(part, properties, gi_h5.H5Pget_layout(properties) == H5D_CHUNKED);
    if (!gi_array_prepare(array, part->label, err))
        return false;
    part->chunk_count = 1;
    for (int i = 0; i < array->rank; i++)
        part->chunk_count *= GI_DIV_UP(array->shape[i], array->chunk[i]);
    part->has_addresses = has_true_addresses(dataset, most, array->rank);
    int bytes = gi_sample_traits[array->type].bytes;
    if (!part->by_library && gi_h5.H5Pget_fill_value(properties, type, &array->fill) >= 0 &&
        array->byte_swapped)
        gi_swap_samples(&array->fill, (size_t)bytes, 8 * bytes);
    array->fill >>= GI_LITTLE_ENDIAN ? 0 : 64 - 8 * bytes;
    return true;
}

/* A link may lead to another file, whose stamp then counts for --resume too. */
static bool identify(const struct probing *probing, struct gi_hdf5_part *part, hid_t dataset)
{
    struct gi_image_file *file = probing->file;
    char home[NAME_BYTES] = "";
    gi_h5.H5Fget_name(dataset, home, sizeof home);
    part->home = gi_copy(home);
    if (!gi_file_identify(home, &part->identity))
        return gi_fail_errno(probing->err, home, "open");
    if (!gi_hdf5_is_within(part, file))
        file->linked_stamp = gi_hash_number(gi_hash_number(file->linked_stamp, part->identity.size),
                                            (uint64_t)part->identity.modified_ns);
    return true;
}

/* Frames that a virtual dataset or its source selects whole: the same steps along each leading
 * axis. */
struct frames {
    const struct gi_array *array;
    hsize_t start[GI_MAX_RANK], stride[GI_MAX_RANK], count[GI_MAX_RANK], block[GI_MAX_RANK];
    uint64_t total; /* 0 if the selection is of another kind */
};

static struct frames selected_frames(hid_t space, const struct gi_array *array)
{
    struct frames frames = { .array = array };
    bool is_all = gi_h5.H5Sget_select_type(space) == H5S_SEL_ALL;
    if (!is_all && (gi_h5.H5Sget_simple_extent_ndims(space) != array->rank ||
                    gi_h5.H5Sis_regular_hyperslab(space) <= 0 ||
                    gi_h5.H5Sget_regular_hyperslab(space, frames.start, frames.stride, frames.count,
                                                   frames.block) < 0))
        return frames;
    uint64_t total = 1;
    for (int i = 0; i < array->rank; i++) {
        uint64_t length = array->shape[i];
        if (is_all) {
            frames.count[i] = frames.stride[i] = 1;
            frames.block[i] = length;
        }
        if (frames.count[i] - 1 >= length || frames.block[i] > length || frames.start[i] > length ||
            (frames.count[i] > 1 && frames.stride[i] > length) ||
            frames.start[i] + (frames.count[i] - 1) * frames.stride[i] + frames.block[i] > length)
            return frames;
        if (i >= array->rank - 2 && frames.count[i] * frames.block[i] != length)
            return frames;
        total *= i < array->rank - 2 ? frames.count[i] * frames.block[i] : 1;
    }
    frames.total = total;
    return frames;
}

static uint64_t nth_frame(const struct frames *frames, uint64_t number)
{
    uint64_t frame = 0, step = 1;
    for (int i = frames->array->rank - 3; i >= 0; i--) {
        uint64_t selected = frames->count[i] * frames->block[i], at = number % selected;
        frame +=
            (frames->start[i] + at / frames->block[i] * frames->stride[i] + at % frames->block[i]) *
            step;
        number /= selected;
        step *= frames->array->shape[i];
    }
    return frame;
}

static struct gi_page page_of(const struct probing *probing, int part, uint64_t frame)
{
    struct gi_page page = gi_array_page(&probing->image->parts[part]->array, frame);
    page.address |= (uint64_t)part * (UINT64_C(1) << GI_HDF5_FRAME_BITS);
    return page;
}

/* Lets the pages bypass the virtual dataset, and so the library's lock. False if they cannot. */
static bool map_frames(const struct probing *probing, int source, hid_t to_space, hid_t from_space)
{
    const struct gi_array *own = &probing->image->parts[0]->array,
                          *other = &probing->image->parts[source]->array;
    struct frames to = selected_frames(to_space, own), from = selected_frames(from_space, other);
    if (to.total == 0 || to.total != from.total || to.total > gi_array_frames(own) ||
        own->type != other->type ||
        memcmp(own->shape + own->rank - 2, other->shape + other->rank - 2,
               2 * sizeof *own->shape) != 0)
        return false;
    for (uint64_t i = 0; i < to.total; i++)
        probing->file->pages[nth_frame(&to, i)] = page_of(probing, source, nth_frame(&from, i));
    return true;
}

/* As the library looks: at an absolute path, then beside the file, then in the working folder. */
static char *find_source_file(const struct gi_hdf5_part *part, const char *name)
{
    if (strcmp(name, ".") == 0)
        return gi_copy(part->home);
    if (*name == '/' && access(name, F_OK) == 0)
        return gi_copy(name);
    char *folder = gi_path_folder(part->home),
         *beside = gi_sprintf("%s/%s", folder, *name == '/' ? gi_path_name(name) : name);
    free(folder);
    if (access(beside, F_OK) == 0 || access(name, F_OK) != 0)
        return beside;
    free(beside);
    return gi_copy(name);
}

static bool add_part(const struct probing *probing, const char *path, const char *dataset,
                     int nesting);

static int find_part(const struct gi_hdf5_image *image, const char *path, const char *dataset)
{
    int at = image->part_count - 1;
    while (at > 0 && (strcmp(image->parts[at]->path, path) != 0 ||
                      strcmp(image->parts[at]->dataset, dataset) != 0))
        at--;
    return at;
}

static bool holds_selection(const struct gi_array *array, hid_t space, hid_t to_space)
{
    hsize_t first[H5S_MAX_RANK], last[H5S_MAX_RANK];
    if (gi_h5.H5Sget_select_type(space) == H5S_SEL_ALL)
        return (double)gi_h5.H5Sget_select_npoints(to_space) ==
               (double)gi_array_frames(array) * (double)array->shape[array->rank - 2] *
                   (double)array->shape[array->rank - 1];
    bool holds = gi_h5.H5Sget_simple_extent_ndims(space) == array->rank &&
                 gi_h5.H5Sget_select_bounds(space, first, last) >= 0;
    for (int i = 0; i < array->rank && holds; i++)
        holds = last[i] < array->shape[i] || last[i] >= H5S_UNLIMITED - 1;
    return holds;
}

/* The library reads a missing or short source as the fill value, so each is checked here. */
static bool add_sources(const struct probing *probing, const struct gi_hdf5_part *part,
                        hid_t properties, int nesting)
{
    size_t count = 0;
    bool ok = true, is_mapped = nesting == 0;
    gi_h5.H5Pget_virtual_count(properties, &count);
    for (size_t i = 0; i < count && ok; i++) {
        size_t mark = gi_h5_mark();
        char name[NAME_BYTES] = "", dataset[NAME_BYTES] = "";
        gi_h5.H5Pget_virtual_filename(properties, i, name, sizeof name - 1);
        gi_h5.H5Pget_virtual_dsetname(properties, i, dataset, sizeof dataset - 1);
        if (strchr(name, '%') || strchr(dataset, '%'))
            return gi_fail(probing->err, GI_BAD_FILE,
                           "%s: sources named by a pattern (%s) are not supported", part->label,
                           name);
        char *path = find_source_file(part, name);
        int source = find_part(probing->image, path, dataset);
        if (source == 0) {
            source = probing->image->part_count;
            ok = add_part(probing, path, dataset, nesting + 1) ||
                 gi_error_wrap(probing->err, "%s: a source is unusable:", part->label);
        } else if (!probing->image->parts[source]->is_probed) {
            ok = gi_fail(probing->err, GI_BAD_FILE, "%s: the virtual dataset is its own source",
                         part->label);
        }
        hid_t to = gi_h5_keep(gi_h5.H5Pget_virtual_vspace(properties, i)),
              from = gi_h5_keep(gi_h5.H5Pget_virtual_srcspace(properties, i));
        ok = ok && (holds_selection(&probing->image->parts[source]->array, from, to) ||
                    gi_fail(probing->err, GI_BAD_FILE,
                            "%s: its source %s does not have the size that it claims", part->label,
                            probing->image->parts[source]->label));
        is_mapped = is_mapped && ok && map_frames(probing, source, to, from);
        free(path);
        gi_h5_release(mark);
    }
    for (int i = 0; i < probing->file->page_count && nesting == 0 && !is_mapped; i++)
        probing->file->pages[i] = page_of(probing, 0, (uint64_t)i);
    return ok;
}

/* Where the frames lie plainly in the file, the shared reader takes them from there. */
static bool locate_pixels(const struct probing *probing, const struct gi_hdf5_part *part,
                          hid_t dataset, bool is_chunked)
{
    struct gi_image_file *file = probing->file;
    const struct gi_array *array = &part->array;
    int y = array->rank - 2;
    uint64_t frame_bytes = gi_row_bytes(file->pages->shape, array->type) * array->shape[y];
    bool is_plain =
        !part->converts &&
        (!is_chunked || (!part->by_library && array->filter_count == 0 && part->has_addresses &&
                         part->chunk_count <= MOST_LOOKUPS && array->chunk[y] == array->shape[y] &&
                         array->chunk[y + 1] == array->shape[y + 1]));
    file->byte_swapped = array->byte_swapped;
    hsize_t corner[GI_MAX_RANK] = { 0 }, before[GI_MAX_RANK] = { 0 }, size;
    haddr_t start = is_chunked ? HADDR_UNDEF : gi_h5.H5Dget_offset(dataset);
    if (!is_chunked && start != HADDR_UNDEF && !part->converts &&
        gi_h5.H5Dget_storage_size(dataset) / frame_bytes < (uint64_t)file->page_count)
        return gi_fail_too_few_bytes(probing->err, part->label);
    for (int page = 0; page < file->page_count && is_plain && gi_hdf5_is_within(part, file);
         page++) {
        uint64_t rest = (uint64_t)page, slice = is_chunked ? 0 : rest, step = 1;
        for (int i = y - 1; i >= 0 && is_chunked;
             rest /= array->shape[i], step *= array->chunk[i--]) {
            corner[i] = rest % array->shape[i] / array->chunk[i] * array->chunk[i];
            slice += (rest % array->shape[i] - corner[i]) * step;
        }
        unsigned skipped;
        if (is_chunked && (page == 0 || memcmp(corner, before, sizeof corner) != 0) &&
            gi_h5.H5Dget_chunk_info_by_coord(dataset, corner, &skipped, &start, &size) < 0)
            return gi_h5_fail(part->label, "cannot read", probing->err);
        memcpy(before, corner, sizeof corner);
        if (start == HADDR_UNDEF) /* never written */
            continue;
        if (is_chunked && size < gi_array_chunk_bytes(array))
            return gi_fail_too_few_bytes(probing->err, part->label);
        if (start > file->identity.size || (file->identity.size - start) / frame_bytes <= slice)
            return gi_fail_cut_short(probing->err, file->path);
        file->pages[page].pixels_at = start + slice * frame_bytes;
        file->pages[page].block_rows = 1;
        file->pages[page].reader_bytes = 0;
    }
    return true;
}

/* Whether samples were never written, although the writer chose no fill value for such. */
static bool has_gaps(const struct gi_hdf5_part *part, hid_t dataset, hid_t properties)
{
    H5D_fill_value_t fill;
    hsize_t written;
    if (gi_h5.H5Pfill_value_defined(properties, &fill) < 0 || fill == H5D_FILL_VALUE_USER_DEFINED)
        return false;
    if (gi_h5.H5Pget_layout(properties) != H5D_CHUNKED)
        return gi_h5.H5Dget_storage_size(dataset) == 0;
    hid_t space = gi_h5_keep(gi_h5.H5Dget_space(dataset));
    return gi_h5.H5Dget_num_chunks(dataset, space, &written) >= 0 && written < part->chunk_count;
}

static bool add_part(const struct probing *probing, const char *path, const char *name, int nesting)
{
    struct gi_image_file *file = probing->file;
    if (nesting > MAX_NESTING || probing->image->part_count == MAX_PARTS)
        return gi_fail(probing->err, GI_BAD_FILE, "%s: virtual datasets are nested too deeply",
                       path);
    struct gi_hdf5_part *part = GI_NEW(struct gi_hdf5_part, 1);
    *GI_APPEND(probing->image->parts, probing->image->part_count) = part;
    *part = (struct gi_hdf5_part){ .path = gi_copy(path),
                                   .dataset = gi_copy(name),
                                   .label = gi_sprintf("%s:%s", path, name) };
    hid_t dataset = gi_h5_keep(gi_h5_open_dataset(path, name, part->label, probing->err));
    if (dataset < 0 || !identify(probing, part, dataset))
        return false;
    hid_t properties = gi_h5_keep(gi_h5.H5Dget_create_plist(dataset));
    if (!describe(part, dataset, properties, probing->err))
        return false;
    for (uint64_t frame = 0; nesting == 0 && frame < gi_array_frames(&part->array); frame++)
        *GI_APPEND(file->pages, file->page_count) = page_of(probing, 0, frame);
    H5D_layout_t layout = gi_h5.H5Pget_layout(properties);
    part->is_virtual = layout == H5D_VIRTUAL;
    bool ok = part->is_virtual
                  ? add_sources(probing, part, properties, nesting)
                  : nesting > 0 || locate_pixels(probing, part, dataset, layout == H5D_CHUNKED);
    part->is_probed = true;
    if (ok && !part->is_virtual && has_gaps(part, dataset, properties))
        file->caution = "some of its samples were never written, as after an aborted scan, and are "
                        "read as 0";
    if (ok && nesting == 0) {
        gi_hdf5_apply_axes(file, dataset, part);
        gi_hdf5_apply_meaning(file, dataset);
    }
    return ok;
}

bool gi_hdf5_probe(int fd, struct gi_image_file *file, struct gi_error *err)
{
    (void)fd;
    if (!gi_h5_begin(file->path, err))
        return false;
    struct probing probing = { file, file->driver = GI_NEW(struct gi_hdf5_image, 1), err };
    char *dataset = gi_hdf5_choose(file, err);
    bool ok = dataset && add_part(&probing, file->path, dataset, 0);
    free(dataset);
    gi_h5_end();
    return ok;
}

void gi_hdf5_release(void *driver)
{
    struct gi_hdf5_image *image = driver;
    for (int i = 0; i < image->part_count; i++) {
        struct gi_hdf5_part *part = image->parts[i];
        gi_block_cache_forget(&part->array);
        free(part->path);
        free(part->dataset);
        free(part->label);
        free(part->home);
        free(part);
    }
    free(image->parts);
    free(image);
}

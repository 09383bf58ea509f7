/* Writes a NeXus signal with a chunk for each frame. The library only lays the file out: plain rows
 * go straight to their place, and compressed chunks are handed to it in a fixed order. */
#include <ctype.h>
#include <stdatomic.h>
#include <stdio.h>

#include "core/codec/reorder_buffer.h"
#include "core/codec/shuffle.h"
#include "core/formats/array/axes.h"
#include "core/formats/array/meaning.h"
#include "core/formats/hdf5/driver.h"
#include "core/formats/hdf5/session.h"

/* A larger frame is cut into chunks of whole rows. */
enum { LARGEST_FRAME_BYTES = 64 << 20, PART_BYTES = 16 << 20 };
enum { ALIGNED_FROM_BYTES = 1 << 20, PAGE_BYTES = 4096 };
enum { DROPPED_SCALE = GI_DROPPED_GEOREFERENCE + 1 };

/* A chunk's rows of one page, with all their channels, while they are gathered. */
struct gathering {
    _Atomic(uint8_t *) planes;
    atomic_int rows_in;
};

struct writer {
    int fd;
    const char *name;
    const struct gi_layout *layout;
    const struct gi_array_output *output;
    int chunk_rows, down;
    size_t row_bytes, chunk_bytes; /* of one channel */
    hid_t file, dataset;

    haddr_t pixels_at;            /* if plain, the chunks lie side by side from here */
    struct gathering *gatherings; /* else these, by page and then by row */
    struct gi_reorder_buffer *reorder;
    size_t delivered;
};

static int chunk_rows(const struct gi_layout *layout)
{
    struct gi_shape shape = { layout->shapes->width, layout->shapes->height, 1 };
    size_t row_bytes = gi_row_bytes(shape, layout->type);
    return row_bytes * (size_t)shape.height <= LARGEST_FRAME_BYTES ? shape.height
                                                                   : (int)(PART_BYTES / row_bytes);
}

static bool set_attribute(hid_t object, const char *name, hid_t type, hsize_t count,
                          const void *values)
{
    hid_t space = gi_h5_keep(gi_h5.H5Screate_simple(count > 0, &count, NULL));
    return gi_h5.H5Awrite(
               gi_h5_keep(gi_h5.H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT)),
               type, values) >= 0;
}

/* A `count` of 0 gives one text that is not in an array. */
static bool set_texts(hid_t object, const char *name, hsize_t count, const char *const *texts)
{
    hid_t type = gi_h5_keep(gi_h5.H5Tcopy(*gi_h5.H5T_C_S1_g));
    return gi_h5.H5Tset_size(type, H5T_VARIABLE) >= 0 &&
           set_attribute(object, name, type, count, texts);
}

static bool set_text(hid_t object, const char *name, const char *text)
{
    return set_texts(object, name, 0, &text);
}

/* Times in the file would make each run's bytes differ. */
static hid_t new_properties(const hid_t *class)
{
    hid_t properties = gi_h5_keep(gi_h5.H5Pcreate(*class));
    gi_h5.H5Pset_obj_track_times(properties, false);
    return properties;
}

/* The last group is NXdata, and one above it NXentry. Leaves the dataset's own name in `*name`. */
static hid_t create_groups(hid_t file, char *path, const char **name)
{
    char *rest = NULL;
    hid_t group = file;
    *name = strtok_r(path, "/", &rest);
    for (const char *next; *name && group >= 0 && (next = strtok_r(NULL, "/", &rest));
         *name = next) {
        bool is_last = !rest[strspn(rest, "/")], is_first = group == file;
        hid_t parent = group;
        group = gi_h5_keep(gi_h5.H5Gcreate2(parent, *name, H5P_DEFAULT,
                                            new_properties(gi_h5.H5P_CLS_GROUP_CREATE_ID_g),
                                            H5P_DEFAULT));
        if (group >= 0 && !(set_text(parent, "default", *name) &&
                            set_text(group, "NX_class",
                                     is_last    ? "NXdata"
                                     : is_first ? "NXentry"
                                                : "NXcollection") &&
                            (!is_last || set_text(group, "signal", next))))
            return -1;
    }
    return group;
}

static double micrometres(const struct gi_array_axis *axis)
{
    char text[32]; /* without the rounding errors of the conversion */
    snprintf(text, sizeof text, "%.15g", gi_quantity_metres(&axis->step) / 1e-6);
    return strtod(text, NULL);
}

/* How many of x, y and z go into element_size_um. */
static int count_sizes(const struct gi_array_output *output)
{
    int count = 0;
    while (count < GI_MIN(output->rank, 3) &&
           strchr("XYZ", output->axes[output->rank - 1 - count].letter) &&
           micrometres(&output->axes[output->rank - 1 - count]) != 0)
        count++;
    return count < 2 ? 0 : count;
}

static bool describe_axes(const struct writer *writer)
{
    const struct gi_array_output *output = writer->output;
    char letters[GI_COUNT(output->axes)][2] = { "" };
    const char *labels[GI_COUNT(output->axes)];
    double sizes[GI_COUNT(output->axes)];
    for (int i = 0; i < output->rank; i++) {
        letters[i][0] = (char)tolower(output->axes[i].letter);
        labels[i] = letters[i];
        sizes[i] = micrometres(&output->axes[i]);
    }
    int count = count_sizes(output);
    bool is_bare = output->rank == 2 || (output->is_plain_series && output->rank == 3);
    return (is_bare ||
            set_texts(writer->dataset, "DIMENSION_LABELS", (hsize_t)output->rank, labels)) &&
           (count == 0 || set_attribute(writer->dataset, "element_size_um", gi_h5_type(GI_FLOAT64),
                                        (hsize_t)count, sizes + output->rank - count));
}

/* The attribute must have the samples' own type, to which the library converts the value. */
static bool tag_nodata(const struct writer *writer)
{
    if (!gi_array_tags_nodata(writer->layout))
        return true;
    hid_t space = gi_h5_keep(gi_h5.H5Screate_simple(1, &(hsize_t){ 1 }, NULL));
    hid_t attribute =
        gi_h5_keep(gi_h5.H5Acreate2(writer->dataset, "_FillValue", gi_h5_type(writer->layout->type),
                                    space, H5P_DEFAULT, H5P_DEFAULT));
    return gi_h5.H5Awrite(attribute, gi_h5_type(GI_FLOAT64), &writer->layout->nodata) >= 0;
}

/* Without filters and with early allocation, the chunks need no index and lie side by side. */
static hid_t dataset_properties(const struct writer *writer, const hsize_t *chunk)
{
    hid_t properties = new_properties(gi_h5.H5P_CLS_DATASET_CREATE_ID_g);
    enum gi_compression compression = writer->layout->compression;
    gi_h5.H5Pset_chunk(properties, writer->output->rank, chunk);
    gi_h5.H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER);
    if (compression == GI_UNCOMPRESSED) {
        gi_h5.H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY);
    } else {
        gi_h5.H5Pset_filter(properties, H5Z_FILTER_SHUFFLE, H5Z_FLAG_OPTIONAL, 0, NULL);
        gi_h5.H5Pset_filter(properties,
                            compression == GI_ZSTD ? GI_H5_FILTER_ZSTD : H5Z_FILTER_DEFLATE,
                            H5Z_FLAG_OPTIONAL, 1, &(unsigned){ 1 });
    }
    return properties;
}

static void find_corner(const struct writer *writer, uint64_t frame, int down, hsize_t *corner)
{
    int y = writer->output->rank - 2;
    for (int i = y - 1; i >= 0; frame /= writer->output->axes[i--].length)
        corner[i] = frame % writer->output->axes[i].length;
    corner[y] = (hsize_t)down * (hsize_t)writer->chunk_rows;
    corner[y + 1] = 0;
}

static bool locate_pixels(struct writer *writer)
{
    uint64_t frames =
        (uint64_t)writer->layout->page_count * (uint64_t)writer->layout->shapes->channels;
    hsize_t first[GI_MAX_RANK] = { 0 }, last[GI_MAX_RANK], bytes;
    haddr_t last_at;
    unsigned skipped;
    find_corner(writer, frames - 1, writer->down - 1, last);
    return gi_h5.H5Dget_chunk_info_by_coord(writer->dataset, first, &skipped, &writer->pixels_at,
                                            &bytes) >= 0 &&
           gi_h5.H5Dget_chunk_info_by_coord(writer->dataset, last, &skipped, &last_at, &bytes) >=
               0 &&
           last_at ==
               writer->pixels_at + (frames * (uint64_t)writer->down - 1) * writer->chunk_bytes;
}

static bool create(struct writer *writer, struct gi_error *err)
{
    const struct gi_array_output *output = writer->output;
    hsize_t shape[GI_MAX_RANK], chunk[GI_MAX_RANK];
    for (int i = 0; i < output->rank; i++) {
        shape[i] = output->axes[i].length;
        chunk[i] = i == output->rank - 1   ? shape[i]
                   : i == output->rank - 2 ? (hsize_t)writer->chunk_rows
                                           : 1;
    }
    hid_t access = gi_h5_keep(gi_h5.H5Pcreate(*gi_h5.H5P_CLS_FILE_ACCESS_ID_g));
    gi_h5.H5Pset_file_locking(access, false, true);
    gi_h5.H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
    gi_h5.H5Pset_alignment(access, ALIGNED_FROM_BYTES, PAGE_BYTES);
    char *path = gi_sprintf("/proc/self/fd/%d", writer->fd);
    char *dataset = gi_copy(writer->layout->dataset ? writer->layout->dataset : "/entry/data/data");
    const char *name = NULL;
    enum { TRUNCATE = 2 }; /* the macro H5F_ACC_TRUNC calls the library */
    writer->file =
        gi_h5.H5Fcreate(path, TRUNCATE, new_properties(gi_h5.H5P_CLS_FILE_CREATE_ID_g), access);
    hid_t group = writer->file < 0 ? -1 : create_groups(writer->file, dataset, &name);
    if (group >= 0)
        writer->dataset =
            gi_h5.H5Dcreate2(group, name, gi_h5_type(writer->layout->type),
                             gi_h5_keep(gi_h5.H5Screate_simple(output->rank, shape, NULL)),
                             H5P_DEFAULT, dataset_properties(writer, chunk), H5P_DEFAULT);
    bool ok = (writer->dataset >= 0 && describe_axes(writer) && tag_nodata(writer) &&
               (writer->reorder || locate_pixels(writer))) ||
              gi_h5_fail(writer->name, "cannot write", err);
    free(path);
    free(dataset);
    return ok;
}

static bool finish(void *state, struct gi_error *err)
{
    struct writer *writer = state;
    if (writer->file < 0 || !gi_h5_begin(writer->name, err))
        return writer->file < 0;
    bool ok = writer->dataset < 0 || gi_h5.H5Idec_ref(writer->dataset) >= 0 ||
              gi_h5_fail(writer->name, "cannot write", err);
    ok = (gi_h5.H5Fclose(writer->file) >= 0 || gi_h5_fail(writer->name, "cannot write", err)) && ok;
    writer->file = writer->dataset = -1;
    gi_h5_end();
    return ok;
}

static void close_writer(void *state)
{
    struct writer *writer = state;
    struct gi_error unused;
    (void)finish(writer, &unused);
    for (size_t i = 0;
         writer->gatherings && i < (size_t)writer->layout->page_count * (size_t)writer->down; i++)
        free(writer->gatherings[i].planes);
    free(writer->gatherings);
    gi_reorder_free(writer->reorder);
    free(writer);
}

/* Chunks come by page, then by row, then by channel. */
static bool deliver(void *context, void *data, size_t bytes, struct gi_error *err)
{
    struct writer *writer = context;
    size_t channels = (size_t)writer->layout->shapes->channels, number = writer->delivered++,
           down = (size_t)writer->down;
    hsize_t corner[GI_MAX_RANK];
    find_corner(writer,
                gi_array_output_frame(writer->output, (int)(number / channels / down),
                                      (int)(number % channels)),
                (int)(number / channels % down), corner);
    if (!gi_h5_begin(writer->name, err))
        return false;
    bool ok = gi_h5.H5Dwrite_chunk(writer->dataset, H5P_DEFAULT, 0, corner, bytes, data) >= 0 ||
              gi_h5_fail(writer->name, "cannot write", err);
    gi_h5_end();
    return ok;
}

static void *open_writer(int fd, const char *name, const struct gi_layout *layout,
                         uint64_t *pixels_at, struct gi_error *err)
{
    (void)pixels_at;
    if (!gi_h5_begin(name, err))
        return NULL;
    struct writer *writer = GI_NEW(struct writer, 1);
    *writer = (struct writer){ .fd = fd,
                               .name = name,
                               .layout = layout,
                               .output = layout->details,
                               .chunk_rows = chunk_rows(layout),
                               .file = -1,
                               .dataset = -1 };
    writer->down = GI_DIV_UP(layout->shapes->height, writer->chunk_rows);
    writer->row_bytes =
        gi_row_bytes((struct gi_shape){ layout->shapes->width, 1, 1 }, layout->type);
    writer->chunk_bytes = writer->row_bytes * (size_t)writer->chunk_rows;
    if (layout->compression != GI_UNCOMPRESSED) {
        size_t count = (size_t)layout->page_count * (size_t)writer->down;
        writer->gatherings = GI_NEW(struct gathering, count);
        writer->reorder =
            gi_reorder_new(count * (size_t)layout->shapes->channels, 0, deliver, writer);
    }
    bool ok = create(writer, err);
    gi_h5_end();
    if (ok && (writer->reorder || finish(writer, err)))
        return writer;
    close_writer(writer);
    return NULL;
}

static bool write_plain(const struct writer *writer, int page, struct gi_rows rows,
                        const uint8_t *samples, struct gi_error *err)
{
    struct gi_shape shape = { writer->layout->shapes->width, rows.count,
                              writer->layout->shapes->channels };
    uint8_t *plane =
        shape.channels > 1 ? gi_resize(NULL, (size_t)rows.count, writer->row_bytes) : NULL;
    bool ok = true;
    for (int channel = 0; channel < shape.channels && ok; channel++) {
        uint64_t at = writer->pixels_at + gi_array_output_frame(writer->output, page, channel) *
                                              (uint64_t)writer->down * writer->chunk_bytes;
        if (plane)
            gi_extract_channel(samples, shape, writer->layout->type, channel,
                               (struct gi_span){ 0, shape.width }, plane, writer->row_bytes);
        ok =
            gi_write_at(writer->fd, plane ? plane : samples, (size_t)rows.count * writer->row_bytes,
                        at + (uint64_t)rows.first * writer->row_bytes) ||
            gi_fail_errno(err, writer->name, "write");
    }
    free(plane);
    return ok;
}

static bool fail_memory(const struct writer *writer, struct gi_error *err)
{
    gi_error_set(err, GI_BAD_DEVICE, "%s: out of memory for compression", writer->name);
    gi_reorder_stop(writer->reorder, err);
    return false;
}

static bool compress_chunks(const struct writer *writer, size_t gathering, const uint8_t *planes,
                            struct gi_error *err)
{
    const struct gi_layout *layout = writer->layout;
    size_t channels = (size_t)layout->shapes->channels;
    struct gi_bytes shuffled = { malloc(writer->chunk_bytes), writer->chunk_bytes };
    bool ok = shuffled.data || fail_memory(writer, err);
    for (size_t channel = 0; channel < channels && ok; channel++) {
        gi_shuffle_bytes(planes + channel * writer->chunk_bytes, shuffled.count,
                         (size_t)gi_sample_traits[layout->type].bytes, shuffled.data);
        struct gi_bytes packed = gi_filter_compress(
            layout->compression == GI_ZSTD ? GI_FILTER_ZSTD : GI_FILTER_ZLIB, shuffled);
        ok = packed.data ? gi_reorder_submit(writer->reorder, gathering * channels + channel,
                                             packed.data, packed.count, err)
                         : fail_memory(writer, err);
        free(packed.data);
    }
    free(shuffled.data);
    return ok;
}

/* The rows lie within one chunk. The thread that brings its last ones compresses it. */
static bool gather(const struct writer *writer, int page, struct gi_rows rows,
                   const uint8_t *samples, struct gi_error *err)
{
    struct gi_shape shape = { writer->layout->shapes->width, rows.count,
                              writer->layout->shapes->channels };
    int top = rows.first % writer->chunk_rows;
    size_t number = (size_t)page * (size_t)writer->down + (size_t)(rows.first / writer->chunk_rows);
    struct gathering *gathering = &writer->gatherings[number];
    if (!gathering->planes) {
        uint8_t *none = NULL, *fresh = calloc((size_t)shape.channels, writer->chunk_bytes);
        if (!fresh)
            return fail_memory(writer, err);
        if (!atomic_compare_exchange_strong(&gathering->planes, &none, fresh))
            free(fresh);
    }
    uint8_t *planes = gathering->planes;
    for (int channel = 0; channel < shape.channels; channel++)
        gi_extract_channel(
            samples, shape, writer->layout->type, channel, (struct gi_span){ 0, shape.width },
            planes + (size_t)channel * writer->chunk_bytes + (size_t)top * writer->row_bytes,
            writer->row_bytes);
    if (atomic_fetch_add(&gathering->rows_in, rows.count) + rows.count <
        GI_MIN(writer->chunk_rows, writer->layout->shapes->height - (rows.first - top)))
        return true;
    gathering->planes = NULL;
    bool ok = compress_chunks(writer, number, planes, err);
    free(planes);
    return ok;
}

static bool write_rows(void *state, int page, struct gi_rows rows, void *samples,
                       struct gi_error *err)
{
    const struct writer *writer = state;
    if (!writer->reorder)
        return write_plain(writer, page, rows, samples, err);
    size_t pitch = gi_row_bytes(*writer->layout->shapes, writer->layout->type);
    struct gi_rows piece = { rows.first, 0 };
    for (int end = rows.first + rows.count; piece.first < end; piece.first += piece.count) {
        piece.count =
            GI_MIN(end - piece.first, writer->chunk_rows - piece.first % writer->chunk_rows);
        if (!gather(writer, page, piece,
                    (uint8_t *)samples + (size_t)(piece.first - rows.first) * pitch, err))
            return false;
    }
    return true;
}

static void abandon(void *state)
{
    const struct writer *writer = state;
    if (writer->reorder)
        gi_reorder_stop(writer->reorder, NULL);
}

static char *describe(const struct gi_layout *layout, struct gi_inheritance *inheritance)
{
    const struct gi_array_output *output = gi_array_describe(layout, inheritance);
    for (int i = 0; i < output->rank; i++) {
        const struct gi_array_axis *axis = &output->axes[i];
        bool is_lost = *axis->step.unit && i < output->rank - count_sizes(output);
        gi_drop(inheritance, DROPPED_SCALE, is_lost || axis->start != 0);
    }
    return NULL;
}

/* The gathered channels, and one of them shuffled and compressed. */
static uint64_t thread_bytes(const struct gi_layout *layout)
{
    struct gi_shape shape = { layout->shapes->width, 1, layout->shapes->channels + 2 };
    return layout->compression == GI_UNCOMPRESSED
               ? 0
               : gi_row_bytes(shape, layout->type) * (uint64_t)chunk_rows(layout);
}

const struct gi_encoder gi_hdf5_encoder = { .describe = describe,
                                            .open = open_writer,
                                            .write = write_rows,
                                            .finish = finish,
                                            .abandon = abandon,
                                            .close = close_writer,
                                            .thread_bytes = thread_bytes };

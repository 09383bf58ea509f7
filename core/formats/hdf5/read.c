/* Fetches the chunks of a dataset as they are stored, so that they are decoded outside the lock. */
#include <unistd.h>

#include "core/formats/hdf5/driver.h"
#include "core/formats/hdf5/session.h"

/* Looking up an address scans the index: each chunk there costs as much as reading this much. */
enum { BYTES_FOR_A_LOOKUP = 64 };

struct reader {
    const struct gi_hdf5_image *image;
    const struct gi_hdf5_part *part;
    struct gi_array_reader rows;
    /* Both are opened when first needed. */
    hid_t dataset;
    int fd;
};

static bool check_part(const struct gi_hdf5_part *part, struct gi_error *err)
{
    struct gi_file_identity now;
    return (gi_file_identify(part->home, &now) && memcmp(&now, &part->identity, sizeof now) == 0) ||
           gi_fail_changed(err, part->home);
}

/* The library would read a virtual dataset's source that has since gone as the fill value. */
static bool check_unchanged(const struct reader *reader, struct gi_error *err)
{
    bool ok = gi_file_is_unchanged(reader->fd, &reader->part->identity) ||
              gi_fail_changed(err, reader->part->home);
    for (int i = 1; i < reader->image->part_count && reader->part->is_virtual && ok; i++)
        ok = check_part(reader->image->parts[i], err);
    return ok;
}

static bool open_part(struct reader *reader, struct gi_error *err)
{
    const struct gi_hdf5_part *part = reader->part;
    struct gi_file_identity now;
    if (reader->fd < 0 && (reader->fd = gi_open_input(part->home, &now, err)) < 0)
        return false;
    if (reader->dataset < 0 && check_part(part, err))
        reader->dataset = gi_h5_open_dataset(part->path, part->dataset, part->label, err);
    return reader->dataset >= 0;
}

static bool decode_in_library(const struct reader *reader, const hsize_t *corner,
                              struct gi_stored_chunk *chunk, struct gi_error *err)
{
    const struct gi_hdf5_part *part = reader->part;
    const struct gi_array *array = &part->array;
    hsize_t size[GI_MAX_RANK], count[GI_MAX_RANK], zero[GI_MAX_RANK] = { 0 };
    for (int i = 0; i < array->rank; i++) {
        size[i] = array->chunk[i];
        count[i] = GI_MIN(size[i], array->shape[i] - corner[i]);
    }
    if (!gi_stored_chunk_reserve(array, chunk, gi_array_chunk_bytes(array), part->label, err))
        return false;
    memset(chunk->buffer->data, 0,
           chunk->bytes); /* the library may leave unwritten samples alone */
    hid_t type =
        part->converts ? gi_h5_type(array->type) : gi_h5_keep(gi_h5.H5Dget_type(reader->dataset));
    hid_t from = gi_h5_keep(gi_h5.H5Dget_space(reader->dataset)),
          to = gi_h5_keep(gi_h5.H5Screate_simple(array->rank, size, NULL));
    return (gi_h5.H5Sselect_hyperslab(from, H5S_SELECT_SET, corner, NULL, count, NULL) >= 0 &&
            gi_h5.H5Sselect_hyperslab(to, H5S_SELECT_SET, zero, NULL, count, NULL) >= 0 &&
            gi_h5.H5Dread(reader->dataset, type, to, from, H5P_DEFAULT, chunk->buffer->data) >=
                0) ||
           gi_h5_fail(part->label, "cannot read", err);
}

/* Reads the chunk, or else sets `*address` for the caller to read it from. */
static bool fetch_stored(const struct reader *reader, const hsize_t *corner,
                         struct gi_stored_chunk *chunk, haddr_t *address, struct gi_error *err)
{
    const struct gi_hdf5_part *part = reader->part;
    hsize_t bytes = 0;
    /* Some versions fail for a chunk that was never written, and others give it no bytes. */
    bool is_sized = gi_h5.H5Dget_chunk_storage_size(reader->dataset, corner, &bytes) >= 0;
    if (!is_sized && !gi_h5_lacks_chunk())
        return gi_h5_fail(part->label, "cannot read", err);
    chunk->missing = !is_sized || bytes == 0;
    if (chunk->missing)
        return true;
    if (!gi_stored_chunk_reserve(&part->array, chunk, bytes, part->label, err))
        return false;
    bool ok = part->has_addresses && bytes / BYTES_FOR_A_LOOKUP > part->chunk_count
                  ? gi_h5.H5Dget_chunk_info_by_coord(
                        reader->dataset, corner, &chunk->skipped_filters, address, &bytes) >= 0 &&
                        *address != HADDR_UNDEF && bytes == chunk->bytes
                  : gi_h5.H5Dread_chunk(reader->dataset, H5P_DEFAULT, corner,
                                        &chunk->skipped_filters, chunk->buffer->data) >= 0;
    return ok || gi_h5_fail(part->label, "cannot read", err);
}

static bool fetch(void *context, const uint64_t *place, struct gi_stored_chunk *chunk,
                  struct gi_error *err)
{
    struct reader *reader = context;
    const struct gi_hdf5_part *part = reader->part;
    hsize_t corner[GI_MAX_RANK];
    haddr_t address = HADDR_UNDEF;
    for (int i = 0; i < part->array.rank; i++)
        corner[i] = place[i] * part->array.chunk[i];
    if (!gi_h5_begin(part->label, err))
        return false;
    bool ok = open_part(reader, err) &&
              (part->by_library ? decode_in_library(reader, corner, chunk, err)
                                : fetch_stored(reader, corner, chunk, &address, err));
    gi_h5_end();
    if (ok && address != HADDR_UNDEF)
        ok = gi_read_at(reader->fd, part->home, chunk->buffer->data, chunk->bytes, address, err);
    return ok && check_unchanged(reader, err);
}

static void close_part(struct reader *reader)
{
    struct gi_error unused;
    if (reader->dataset >= 0 && gi_h5_begin("", &unused)) {
        gi_h5_keep(reader->dataset);
        gi_h5_end();
    }
    if (reader->fd >= 0)
        close(reader->fd);
    gi_array_reader_free(&reader->rows);
    reader->dataset = reader->fd = -1;
}

void *gi_hdf5_reader_open(int fd, const struct gi_image_file *file)
{
    (void)fd;
    struct reader *reader = GI_NEW(struct reader, 1);
    *reader = (struct reader){ .image = file->driver, .dataset = -1, .fd = -1 };
    return reader;
}

bool gi_hdf5_reader_read(void *state, const struct gi_page *page, struct gi_rows rows,
                         struct gi_span columns, uint8_t *samples, struct gi_error *err)
{
    struct reader *reader = state;
    const struct gi_hdf5_part *part = reader->image->parts[page->address >> GI_HDF5_FRAME_BITS];
    if (part != reader->part) {
        close_part(reader);
        reader->part = part;
        reader->rows = (struct gi_array_reader){
            .array = &part->array, .name = part->label, .fetch = fetch, .context = reader
        };
    }
    return gi_array_read(&reader->rows, (uint32_t)page->address, rows, columns, samples, err);
}

void gi_hdf5_reader_close(void *state)
{
    close_part(state);
    free(state);
}

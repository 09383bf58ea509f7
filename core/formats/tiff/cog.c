/* The smallest overview comes first in the file, but is known last. So every tile has a slot of its
 * largest size, in the final order, and rows go straight there. The thread that completes a row of
 * tiles halves it into the next level and compresses it in place. At the end the gaps are closed.
 * No rows wait in memory, and the bytes do not depend on the order in which they came. */
#include "core/formats/tiff/cog.h"

#include <assert.h>
#include <endian.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/formats/pyramid.h"
#include "core/formats/tiff/compress.h"
#include "core/formats/tiff/describe.h"
#include "core/formats/tiff/metadata.h"
#include "core/formats/tiff/write.h"

enum { TILE = 512, MAX_TILE_BYTES = 1 << 30 };
/* As GDAL frames a tile: its size comes before it, and its last bytes again after it. */
enum { LEADER_BYTES = 4, TRAILER_BYTES = 4 };

/* GDAL knows a COG by this text after the file's header. */
static const char gdal_structure[] = "GDAL_STRUCTURAL_METADATA_SIZE=000140 bytes\n"
                                     "LAYOUT=IFDS_BEFORE_DATA\n"
                                     "BLOCK_ORDER=ROW_MAJOR\n"
                                     "BLOCK_LEADER=SIZE_AS_UINT4\n"
                                     "BLOCK_TRAILER=LAST_4_BYTES_REPEATED\n"
                                     "KNOWN_INCOMPATIBLE_EDITION=NO\n ";

struct tile {
    uint64_t at; /* of its samples, after the leader */
    size_t bytes;
};

struct level {
    struct gi_shape shape;
    int across, down;
    struct tile *tiles;  /* row by row */
    atomic_int *rows_in; /* for each row of tiles */
};

struct writer {
    int fd;
    const char *name;
    const struct gi_layout *layout;
    size_t pitch, tile_bytes, slot_bytes; /* a slot includes the leader and trailer */
    bool is_big;
    uint64_t header_bytes;
    struct level *levels; /* the full size first */
    int level_count;
};

static size_t tile_pitch(const struct gi_layout *layout)
{
    return gi_row_bytes((struct gi_shape){ TILE, 1, layout->shapes->channels }, layout->type);
}

static bool write_at(const struct writer *writer, const void *data, size_t bytes, uint64_t at,
                     struct gi_error *err)
{
    return gi_write_at(writer->fd, data, bytes, at) || gi_fail_errno(err, writer->name, "write");
}

static bool set_size(const struct writer *writer, uint64_t bytes, struct gi_error *err)
{
    return ftruncate(writer->fd, (off_t)bytes) == 0 || gi_fail_errno(err, writer->name, "write");
}

/* libtiff puts a tile at what it takes for the file's end. */
static bool place_tiles(struct gi_tiff *tiff, const struct level *level)
{
    uint64_t size = tiff->size;
    bool ok = true;
    tiff->skips_writes = true;
    for (int i = 0; i < level->across * level->down && ok; i++) {
        tiff->size = level->tiles[i].at;
        ok = TIFFWriteRawTile(tiff->tif, (uint32_t)i, NULL, (tmsize_t)level->tiles[i].bytes) >= 0;
    }
    tiff->skips_writes = false;
    tiff->size = size;
    return ok;
}

static bool write_directory(struct gi_tiff *tiff, const struct gi_layout *layout,
                            const struct level *level, bool is_overview)
{
    TIFF *tif = tiff->tif;
    return TIFFSetField(tif, TIFFTAG_IMAGEWIDTH, level->shape.width) &&
           TIFFSetField(tif, TIFFTAG_IMAGELENGTH, level->shape.height) &&
           TIFFSetField(tif, TIFFTAG_TILEWIDTH, TILE) &&
           TIFFSetField(tif, TIFFTAG_TILELENGTH, TILE) && gi_tiff_tag_samples(tif, layout, 0) &&
           (!is_overview || TIFFSetField(tif, TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE)) &&
           (is_overview || !layout->description ||
            TIFFSetField(tif, TIFFTAG_IMAGEDESCRIPTION, layout->description)) &&
           place_tiles(tiff, level) &&
           gi_tiff_write_directory(tiff, is_overview ? NULL : gi_layout_tags(layout, 0));
}

/* Writes all that comes before the tiles. Its size does not depend on where they lie. */
static bool write_header(const struct writer *writer, uint64_t *bytes, struct gi_error *err)
{
    struct gi_tiff tiff;
    bool ok = gi_tiff_create(&tiff, writer->fd, writer->name, writer->is_big, err) &&
              write_at(writer, gdal_structure, strlen(gdal_structure), tiff.size, err);
    tiff.size += strlen(gdal_structure);
    for (int i = 0; i < writer->level_count && ok; i++)
        ok = gi_tiff_check(&tiff, write_directory(&tiff, writer->layout, &writer->levels[i], i > 0),
                           err);
    *bytes = tiff.size;
    gi_tiff_close(&tiff);
    return ok;
}

/* Halves the frame until one tile holds it. Returns the count of all the tiles. */
static uint64_t add_levels(struct writer *writer)
{
    uint64_t total = 0;
    for (struct gi_shape shape = *writer->layout->shapes;; shape = gi_halve_shape(shape)) {
        int across = GI_DIV_UP(shape.width, TILE), down = GI_DIV_UP(shape.height, TILE);
        size_t count = (size_t)across * (size_t)down;
        *GI_APPEND(writer->levels, writer->level_count) =
            (struct level){ shape, across, down, GI_NEW(struct tile, count),
                            GI_NEW(atomic_int, (size_t)down) };
        total += count;
        if (count == 1)
            return total;
    }
}

/* Returns where the last slot ends. */
static uint64_t assign_slots(struct writer *writer)
{
    uint64_t at = writer->header_bytes;
    for (int number = writer->level_count - 1; number >= 0; number--) {
        struct level *level = &writer->levels[number];
        for (int i = 0; i < level->across * level->down; i++, at += writer->slot_bytes)
            level->tiles[i] = (struct tile){ at + LEADER_BYTES, writer->tile_bytes };
    }
    return at;
}

static void close_writer(void *state)
{
    struct writer *writer = state;
    for (int i = 0; i < writer->level_count; i++) {
        free(writer->levels[i].tiles);
        free(writer->levels[i].rows_in);
    }
    free(writer->levels);
    free(writer);
}

static void *open_writer(int fd, const char *name, const struct gi_layout *layout,
                         uint64_t *pixels_at, struct gi_error *err)
{
    (void)pixels_at;
    struct writer *writer = GI_NEW(struct writer, 1);
    *writer = (struct writer){ .fd = fd, .name = name, .layout = layout };
    writer->pitch = tile_pitch(layout);
    writer->tile_bytes = TILE * writer->pitch;
    writer->slot_bytes =
        LEADER_BYTES + gi_tiff_strip_bound(layout->compression, writer->tile_bytes) + TRAILER_BYTES;
    uint64_t slots = add_levels(writer) * writer->slot_bytes;
    /* A first header only measures itself. With classic TIFF's, the file may pass 4 GiB. */
    assign_slots(writer);
    writer->is_big = slots > UINT32_MAX;
    bool ok = write_header(writer, &writer->header_bytes, err);
    if (ok && !writer->is_big && writer->header_bytes + slots > UINT32_MAX) {
        writer->is_big = true;
        ok = write_header(writer, &writer->header_bytes, err);
    }
    if (ok && set_size(writer, 0, err) && set_size(writer, assign_slots(writer), err))
        return writer;
    close_writer(writer);
    return NULL;
}

/* Compresses a complete tile within its slot, and frames it. */
static bool seal_tile(const struct writer *writer, struct tile *tile, uint8_t *samples,
                      struct gi_error *err)
{
    struct gi_strip stored = { samples, writer->tile_bytes };
    if (writer->layout->compression != GI_UNCOMPRESSED) {
        struct gi_layout layout = *writer->layout;
        layout.shapes = &(struct gi_shape){ TILE, TILE, layout.shapes->channels };
        if (!gi_tiff_compress(&layout, 0, &stored, err))
            return gi_error_wrap(err, "%s:", writer->name);
        /* Where the file system can, this keeps the plain samples from ever reaching the disk. */
        (void)fallocate(writer->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)tile->at,
                        (off_t)writer->tile_bytes);
        if (!write_at(writer, stored.data, stored.bytes, tile->at, err))
            return false;
    }
    tile->bytes = stored.bytes;
    uint32_t leader = htole32((uint32_t)stored.bytes);
    return write_at(writer, &leader, LEADER_BYTES, tile->at - LEADER_BYTES, err) &&
           write_at(writer, (uint8_t *)stored.data + stored.bytes - TRAILER_BYTES, TRAILER_BYTES,
                    tile->at + stored.bytes, err);
}

static void copy_rows(uint8_t *to, size_t to_pitch, const uint8_t *from, size_t from_pitch,
                      int rows, size_t bytes)
{
    for (size_t row = 0; row < (size_t)rows; row++)
        memmove(to + row * to_pitch, from + row * from_pitch, bytes);
}

/* Halves the part of a tile that lies within the frame, and spoils the tile. */
static void halve_tile(const struct writer *writer, struct gi_shape part, uint8_t *samples,
                       uint8_t *half)
{
    struct gi_shape halved = gi_halve_shape(part);
    size_t row_bytes = gi_row_bytes(part, writer->layout->type),
           half_bytes = gi_row_bytes(halved, writer->layout->type);
    if (part.width < TILE)
        copy_rows(samples, row_bytes, samples, writer->pitch, part.height, row_bytes);
    gi_halve_rows(writer->layout, part, samples, samples);
    copy_rows(half, writer->pitch, samples, half_bytes, halved.height, half_bytes);
}

/* Writes rows as wide as a tile, which lie within one. */
static bool write_piece(const struct writer *writer, const struct level *level, int across,
                        struct gi_rows rows, const uint8_t *piece, struct gi_error *err)
{
    const struct tile *tile = &level->tiles[rows.first / TILE * level->across + across];
    return write_at(writer, piece, (size_t)rows.count * writer->pitch,
                    tile->at + (size_t)(rows.first % TILE) * writer->pitch, err);
}

/* Seals a complete row of tiles. Two neighbours give half a tile of the next level, if any. */
static bool seal_tile_row(const struct writer *writer, const struct level *level,
                          const struct level *next, struct gi_rows rows, struct gi_error *err)
{
    struct gi_buffer buffer = { 0 };
    if (!gi_buffer_reserve(&buffer, writer->tile_bytes / 2 * 3, err))
        return gi_error_wrap(err, "%s:", writer->name);
    uint8_t *samples = buffer.data, *half = samples + writer->tile_bytes;
    struct gi_rows half_rows = { rows.first / 2, GI_DIV_UP(rows.count, 2) };
    bool ok = true;
    for (int x = 0; x < level->across && ok; x++) {
        struct tile *tile = &level->tiles[rows.first / TILE * level->across + x];
        ok = gi_read_at(writer->fd, writer->name, samples, writer->tile_bytes, tile->at, err) &&
             seal_tile(writer, tile, samples, err);
        if (!ok || !next)
            continue;
        struct gi_shape part = { GI_MIN(TILE, level->shape.width - x * TILE), rows.count,
                                 level->shape.channels };
        if (x % 2 == 0)
            memset(half, 0, writer->tile_bytes / 2);
        halve_tile(writer, part, samples, x % 2 == 0 ? half : half + writer->pitch / 2);
        if (x % 2 == 1 || x + 1 == level->across)
            ok = write_piece(writer, next, x / 2, half_rows, half, err);
    }
    gi_buffer_free(&buffer);
    return ok;
}

/* Counts rows of the frame that are now in the file, and seals what they complete. */
static bool count_rows(const struct writer *writer, struct gi_rows rows, struct gi_error *err)
{
    for (int number = 0; number < writer->level_count; number++) {
        const struct level *level = &writer->levels[number];
        int top = rows.first / TILE * TILE;
        struct gi_rows all = { top, GI_MIN(TILE, level->shape.height - top) };
        if (atomic_fetch_add(&level->rows_in[top / TILE], rows.count) + rows.count < all.count)
            return true;
        if (!seal_tile_row(writer, level, number + 1 < writer->level_count ? level + 1 : NULL, all,
                           err))
            return false;
        rows = (struct gi_rows){ all.first / 2, GI_DIV_UP(all.count, 2) };
    }
    return true;
}

/* The rows lie within one row of tiles. */
static bool write_across(const struct writer *writer, struct gi_rows rows, const uint8_t *samples,
                         struct gi_error *err)
{
    const struct level *level = writer->levels;
    size_t row_bytes = gi_row_bytes(level->shape, writer->layout->type);
    uint8_t *piece = gi_resize(NULL, (size_t)rows.count, writer->pitch);
    bool ok = true;
    for (int x = 0; x < level->across && ok; x++) {
        size_t at = (size_t)x * writer->pitch, bytes = GI_MIN(writer->pitch, row_bytes - at);
        if (bytes < writer->pitch)
            memset(piece, 0, (size_t)rows.count * writer->pitch);
        copy_rows(piece, writer->pitch, samples + at, row_bytes, rows.count, bytes);
        ok = write_piece(writer, level, x, rows, piece, err);
    }
    free(piece);
    return ok;
}

static bool write_rows(void *state, int page, struct gi_rows rows, void *samples,
                       struct gi_error *err)
{
    const struct writer *writer = state;
    size_t row_bytes = gi_row_bytes(writer->layout->shapes[page], writer->layout->type);
    struct gi_rows part = { rows.first, 0 };
    for (int end = rows.first + rows.count; part.first < end; part.first += part.count) {
        const uint8_t *first = (uint8_t *)samples + (size_t)(part.first - rows.first) * row_bytes;
        part.count = GI_MIN(end - part.first, TILE - part.first % TILE);
        if (!write_across(writer, part, first, err) || !count_rows(writer, part, err))
            return false;
    }
    return true;
}

/* Tiles only move towards the start, and in order, so none is overwritten before it has moved. */
static bool close_gaps(struct writer *writer, struct gi_error *err)
{
    uint8_t *framed = gi_resize(NULL, 1, writer->slot_bytes);
    uint64_t end = writer->header_bytes;
    bool ok = true;
    for (int number = writer->level_count - 1; number >= 0; number--) {
        struct level *level = &writer->levels[number];
        for (int i = 0; i < level->across * level->down && ok; i++) {
            struct tile *tile = &level->tiles[i];
            size_t bytes = LEADER_BYTES + tile->bytes + TRAILER_BYTES;
            uint64_t from = tile->at - LEADER_BYTES;
            ok = from == end || (gi_read_at(writer->fd, writer->name, framed, bytes, from, err) &&
                                 write_at(writer, framed, bytes, end, err));
            tile->at = end + LEADER_BYTES;
            end += bytes;
        }
    }
    free(framed);
    return ok && set_size(writer, end, err);
}

static bool finish(void *state, struct gi_error *err)
{
    struct writer *writer = state;
    uint64_t header_bytes;
    if (!close_gaps(writer, err) || !write_header(writer, &header_bytes, err))
        return false;
    assert(header_bytes == writer->header_bytes);
    return true;
}

static const char *refuse(const struct gi_layout *layout)
{
    return TILE * tile_pitch(layout) > MAX_TILE_BYTES
               ? "with so many channels, a tile of a COG would pass 1 GiB"
               : NULL;
}

static int row_step(const struct gi_layout *layout, int page)
{
    (void)layout;
    (void)page;
    return 1;
}

/* A tile and half of one; for compression, also its differences and its packed form. */
static uint64_t thread_bytes(const struct gi_layout *layout)
{
    uint64_t tile = TILE * tile_pitch(layout);
    return tile / 2 * 3 + (layout->compression == GI_UNCOMPRESSED
                               ? 0
                               : tile + gi_tiff_strip_bound(layout->compression, tile));
}

/* It has no `untag_nodata`, as the overviews have already left out the samples of that value. */
static const struct gi_format cog = {
    .name = "COG",
    .encoder = &(const struct gi_encoder){ .refuse = refuse,
                                           .describe = gi_tiff_describe_output,
                                           .open = open_writer,
                                           .write = write_rows,
                                           .finish = finish,
                                           .close = close_writer,
                                           .row_step = row_step,
                                           .thread_bytes = thread_bytes },
    .types = ~0U,
    .compressions = ~0U,
    .max_channels = GI_MAX_CHANNELS,
    .holds_nodata = true,
    .holds_display = true,
    .dropped_texts = { GI_TIFF_DROPPED_TEXTS },
};

enum { STRIPS, COG };

const struct gi_param gi_tiff_save_keys[] = {
    { .name = "layout",
      .type = GI_PARAM_CHOICE,
      .choices = (const char *const[]){ [STRIPS] = "strips", [COG] = "cog", NULL },
      .default_value = "strips",
      .help = "for TIFF: cog is a cloud-optimised GeoTIFF, with tiles and overviews" },
    { 0 },
};

const struct gi_format *gi_tiff_variant(const void *options)
{
    return *(const int *)options == COG ? &cog : NULL;
}

#include "core/codec/gzip_file.h"

#include <zlib.h>

#include "core/base/memory.h"
#include "core/fs/file_bytes.h"

enum {
    BUFFER_BYTES = 64 << 10,
    /* A checkpoint takes about 40 KiB. Whenever there are too many, their distance doubles. */
    FIRST_DISTANCE = 32 << 20,
    MOST_CHECKPOINTS = 128,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
};

struct position {
    z_stream zlib;
    uint64_t in_file, in_contents;
    bool between_members; /* a file may be several gzip streams in a row */
};

struct gi_gzip_index {
    struct position *checkpoints[MOST_CHECKPOINTS]; /* number i is at (i + 1) * distance */
    int count;
    uint64_t distance;
};

struct gi_gzip_reader {
    int fd;
    const char *path;
    const struct gi_gzip_index *index;
    struct position at;
    uint8_t input[BUFFER_BYTES], skipped[BUFFER_BYTES];
};

/* NULL stands for the start of the file. */
static void copy_position(struct position *to, struct position *from)
{
    *to = from ? *from : (struct position){ 0 };
    if ((from ? inflateCopy(&to->zlib, &from->zlib) : inflateInit2(&to->zlib, GZIP_WINDOW_BITS)) !=
        Z_OK)
        gi_out_of_memory(BUFFER_BYTES);
    to->in_file -= to->zlib.avail_in;
    to->zlib.avail_in = 0;
}

struct gi_gzip_reader *gi_gzip_reader(int fd, const char *path, const struct gi_gzip_index *index)
{
    struct gi_gzip_reader *reader = GI_NEW(struct gi_gzip_reader, 1);
    reader->fd = fd;
    reader->path = path;
    reader->index = index;
    copy_position(&reader->at, NULL);
    return reader;
}

void gi_gzip_reader_free(struct gi_gzip_reader *reader)
{
    if (reader)
        inflateEnd(&reader->at.zlib);
    free(reader);
}

/* Gives fewer than `bytes` only at the end of the contents, and -1 after a failure. */
static ssize_t inflate_next(struct gi_gzip_reader *reader, void *data, uInt bytes,
                            struct gi_error *err)
{
    struct position *at = &reader->at;
    at->zlib.next_out = data;
    at->zlib.avail_out = bytes;
    while (at->zlib.avail_out > 0) {
        if (at->zlib.avail_in == 0) {
            ssize_t got = gi_read_up_to(reader->fd, reader->input, BUFFER_BYTES, at->in_file);
            if (got == 0 && at->between_members)
                break;
            if (got <= 0) {
                (void)(got < 0 ? gi_fail_errno(err, reader->path, "read")
                               : gi_fail_cut_short(err, reader->path));
                return -1;
            }
            at->zlib.next_in = reader->input;
            at->zlib.avail_in = (uInt)got;
            at->in_file += (uint64_t)got;
        }
        if (at->between_members && *at->zlib.next_in == 0) /* padding, as from a tape */
            break;
        if (at->between_members)
            inflateReset(&at->zlib);
        int result = inflate(&at->zlib, Z_NO_FLUSH);
        at->between_members = result == Z_STREAM_END;
        if (result != Z_OK && result != Z_STREAM_END) {
            gi_error_set(err, GI_BAD_FILE, "%s: damaged gzip data: %s", reader->path,
                         at->zlib.msg ? at->zlib.msg : zError(result));
            return -1;
        }
    }
    at->in_contents += bytes - at->zlib.avail_out;
    return bytes - at->zlib.avail_out;
}

static void free_checkpoint(struct position *checkpoint)
{
    inflateEnd(&checkpoint->zlib);
    free(checkpoint);
}

static void add_checkpoint(struct gi_gzip_index *index, struct position *at)
{
    copy_position(index->checkpoints[index->count++] = GI_NEW(struct position, 1), at);
    if (index->count < MOST_CHECKPOINTS)
        return;
    index->count /= 2;
    index->distance *= 2;
    for (int i = 0; i < index->count; i++) {
        free_checkpoint(index->checkpoints[2 * i]);
        index->checkpoints[i] = index->checkpoints[2 * i + 1];
    }
}

struct gi_gzip_index *gi_gzip_index(int fd, const char *path, uint64_t *size, struct gi_error *err)
{
    struct gi_gzip_index *index = GI_NEW(struct gi_gzip_index, 1);
    struct gi_gzip_reader *reader = gi_gzip_reader(fd, path, index);
    index->distance = FIRST_DISTANCE;
    ssize_t made;
    while ((made = inflate_next(reader, reader->skipped, BUFFER_BYTES, err)) == BUFFER_BYTES)
        if (reader->at.in_contents % index->distance == 0)
            add_checkpoint(index, &reader->at);
    *size = reader->at.in_contents;
    gi_gzip_reader_free(reader);
    if (made >= 0)
        return index;
    gi_gzip_index_free(index);
    return NULL;
}

void gi_gzip_index_free(struct gi_gzip_index *index)
{
    for (int i = 0; index && i < index->count; i++)
        free_checkpoint(index->checkpoints[i]);
    free(index);
}

bool gi_gzip_read(struct gi_gzip_reader *reader, void *data, size_t bytes, uint64_t at,
                  struct gi_error *err)
{
    const struct gi_gzip_index *index = reader->index;
    uint64_t passed = GI_MIN(at / index->distance, (uint64_t)index->count);
    if (reader->at.in_contents > at || reader->at.in_contents < passed * index->distance) {
        inflateEnd(&reader->at.zlib);
        copy_position(&reader->at, passed ? index->checkpoints[passed - 1] : NULL);
    }
    for (uint64_t now; (now = reader->at.in_contents) < at + bytes;) {
        uInt wanted =
            (uInt)(now < at ? GI_MIN(at - now, BUFFER_BYTES) : GI_MIN(at + bytes - now, 1u << 30));
        ssize_t made = inflate_next(
            reader, now < at ? reader->skipped : (uint8_t *)data + (now - at), wanted, err);
        if (made < wanted)
            return made >= 0 && gi_fail_cut_short(err, reader->path);
    }
    return true;
}

#include "core/io/unzip.h"

#include <libdeflate.h>
#include <tiffio.h>
#include <zlib.h>
#include <zstd.h>

#include "core/base/memory.h"
#include "core/io/file_bytes.h"

enum { INPUT_BYTES = 128 << 10 };

struct gi_unzip {
    /* Each is made when first needed. */
    struct libdeflate_decompressor *deflate;
    ZSTD_DCtx *zstd;
    z_stream zlib;
    bool has_zlib;

    struct gi_zipped block; /* what is left of it in the file */
    struct gi_buffer input;
    size_t input_bytes, input_used;
    bool ended;
};

struct gi_unzip *gi_unzip_new(void)
{
    return GI_NEW(struct gi_unzip, 1);
}

void gi_unzip_free(struct gi_unzip *unzip)
{
    if (!unzip)
        return;
    libdeflate_free_decompressor(unzip->deflate);
    ZSTD_freeDCtx(unzip->zstd);
    if (unzip->has_zlib)
        inflateEnd(&unzip->zlib);
    gi_buffer_free(&unzip->input);
    free(unzip);
}

static bool fail_damaged(const struct gi_unzip *unzip, const char *cause, struct gi_error *err)
{
    return gi_fail(err, GI_BAD_FILE, "%s: damaged %s data: %s", unzip->block.path,
                   unzip->block.is_zstd ? "zstd" : "deflate", cause);
}

static bool fill_input(struct gi_unzip *unzip, size_t bytes, struct gi_error *err)
{
    struct gi_zipped *block = &unzip->block;
    if (!gi_buffer_reserve(&unzip->input, bytes, err))
        return gi_error_wrap(err, "%s:", block->path);
    if (!gi_read_at(block->fd, block->path, unzip->input.data, bytes, block->at, err))
        return false;
    if (block->bits_reversed)
        TIFFReverseBits(unzip->input.data, (tmsize_t)bytes);
    block->at += bytes;
    block->bytes -= bytes;
    unzip->input_bytes = bytes;
    unzip->input_used = 0;
    return true;
}

static ZSTD_DCtx *zstd_context(struct gi_unzip *unzip)
{
    if (!unzip->zstd && !(unzip->zstd = ZSTD_createDCtx()))
        gi_out_of_memory(INPUT_BYTES);
    return unzip->zstd;
}

void gi_unzip_begin(struct gi_unzip *unzip, struct gi_zipped block)
{
    unzip->block = block;
    unzip->input_bytes = unzip->input_used = 0;
    unzip->ended = false;
    if (block.is_zstd)
        ZSTD_DCtx_reset(zstd_context(unzip), ZSTD_reset_session_only);
    else if (unzip->has_zlib)
        inflateReset(&unzip->zlib);
    else if (!(unzip->has_zlib = inflateInit(&unzip->zlib) == Z_OK))
        gi_out_of_memory(INPUT_BYTES);
}

/* Both of these give NULL, or what is wrong. */

static const char *step_zstd(struct gi_unzip *unzip, void *data, size_t bytes, size_t *made)
{
    ZSTD_inBuffer in = { unzip->input.data, unzip->input_bytes, unzip->input_used };
    ZSTD_outBuffer out = { data, bytes, 0 };
    size_t result = ZSTD_decompressStream(unzip->zstd, &out, &in);
    unzip->input_used = in.pos;
    unzip->ended = result == 0;
    *made = out.pos;
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

static const char *step_zlib(struct gi_unzip *unzip, void *data, size_t bytes, size_t *made)
{
    z_stream *zlib = &unzip->zlib;
    zlib->next_in = (Bytef *)unzip->input.data + unzip->input_used;
    zlib->avail_in = (uInt)(unzip->input_bytes - unzip->input_used);
    zlib->next_out = data;
    zlib->avail_out = (uInt)GI_MIN(bytes, UINT32_MAX);
    int result = inflate(zlib, Z_NO_FLUSH);
    unzip->input_used = unzip->input_bytes - zlib->avail_in;
    unzip->ended = result == Z_STREAM_END;
    *made = (size_t)(zlib->next_out - (Bytef *)data);
    if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR)
        return NULL;
    return zlib->msg ? zlib->msg : zError(result);
}

/* Takes in some input, or makes some output, or fails. */
static bool step(struct gi_unzip *unzip, void *data, size_t bytes, size_t *made,
                 struct gi_error *err)
{
    if (unzip->input_used == unzip->input_bytes && unzip->block.bytes > 0 &&
        !fill_input(unzip, GI_MIN(unzip->block.bytes, INPUT_BYTES), err))
        return false;
    size_t used = unzip->input_used;
    const char *cause = (unzip->block.is_zstd ? step_zstd : step_zlib)(unzip, data, bytes, made);
    if (!cause && *made == 0 && unzip->input_used == used)
        cause = "a block ends too soon";
    return !cause || fail_damaged(unzip, cause, err);
}

bool gi_unzip_next(struct gi_unzip *unzip, void *data, size_t bytes, struct gi_error *err)
{
    for (size_t done = 0, made = 0; done < bytes; done += made)
        if (!step(unzip, (char *)data + done, bytes - done, &made, err))
            return false;
    return true;
}

bool gi_unzip_end(struct gi_unzip *unzip, struct gi_error *err)
{
    char unwanted[4096];
    uint64_t padding = 0;
    for (size_t made = 0; !unzip->ended && padding <= unzip->block.padding; padding += made)
        if (!step(unzip, unwanted, sizeof unwanted, &made, err))
            return false;
    return padding <= unzip->block.padding ||
           fail_damaged(unzip, "a block holds more than its rows", err);
}

static bool unzip_at_once(struct gi_unzip *unzip, void *data, size_t bytes)
{
    if (unzip->block.is_zstd)
        return ZSTD_decompressDCtx(zstd_context(unzip), data, bytes, unzip->input.data,
                                   unzip->input_bytes) == bytes;
    if (!unzip->deflate && !(unzip->deflate = libdeflate_alloc_decompressor()))
        gi_out_of_memory(INPUT_BYTES);
    return libdeflate_zlib_decompress(unzip->deflate, unzip->input.data, unzip->input_bytes, data,
                                      bytes, NULL) == LIBDEFLATE_SUCCESS;
}

bool gi_unzip_whole(struct gi_unzip *unzip, struct gi_zipped block, void *data, size_t bytes,
                    struct gi_error *err)
{
    unzip->block = block;
    if (!fill_input(unzip, block.bytes, err))
        return false;
    if (unzip_at_once(unzip, data, bytes))
        return true;
    /* The slow way copes with padding, and can name the damage. */
    gi_unzip_begin(unzip, block);
    return gi_unzip_next(unzip, data, bytes, err) && gi_unzip_end(unzip, err);
}

#include "core/codec/decompress.h"

#include <libdeflate.h>
#include <tiffio.h>
#include <zlib.h>
#include <zstd.h>

#include "core/base/memory.h"
#include "core/fs/file_bytes.h"

enum { INPUT_BYTES = 128 << 10 };

struct gi_decompressor {
    /* Each is made when first needed. */
    struct libdeflate_decompressor *deflate;
    ZSTD_DCtx *zstd;
    z_stream zlib;
    bool has_zlib;

    struct gi_compressed_block block; /* what is left of it in the file */
    struct gi_buffer input;
    size_t input_bytes, input_used;
    bool ended;
};

struct gi_decompressor *gi_decompressor_new(void)
{
    return GI_NEW(struct gi_decompressor, 1);
}

void gi_decompressor_free(struct gi_decompressor *decompressor)
{
    if (!decompressor)
        return;
    libdeflate_free_decompressor(decompressor->deflate);
    ZSTD_freeDCtx(decompressor->zstd);
    if (decompressor->has_zlib)
        inflateEnd(&decompressor->zlib);
    gi_buffer_free(&decompressor->input);
    free(decompressor);
}

static bool fail_damaged(const struct gi_decompressor *decompressor, const char *cause,
                         struct gi_error *err)
{
    return gi_fail(err, GI_BAD_FILE, "%s: damaged %s data: %s", decompressor->block.path,
                   decompressor->block.is_zstd ? "zstd" : "deflate", cause);
}

static bool fill_input(struct gi_decompressor *decompressor, size_t bytes, struct gi_error *err)
{
    struct gi_compressed_block *block = &decompressor->block;
    if (!gi_buffer_reserve(&decompressor->input, bytes, err))
        return gi_error_wrap(err, "%s:", block->path);
    if (!gi_read_at(block->fd, block->path, decompressor->input.data, bytes, block->at, err))
        return false;
    if (block->bits_reversed)
        TIFFReverseBits(decompressor->input.data, (tmsize_t)bytes);
    block->at += bytes;
    block->bytes -= bytes;
    decompressor->input_bytes = bytes;
    decompressor->input_used = 0;
    return true;
}

static ZSTD_DCtx *zstd_context(struct gi_decompressor *decompressor)
{
    if (!decompressor->zstd && !(decompressor->zstd = ZSTD_createDCtx()))
        gi_out_of_memory(INPUT_BYTES);
    return decompressor->zstd;
}

void gi_decompress_begin(struct gi_decompressor *decompressor, struct gi_compressed_block block)
{
    decompressor->block = block;
    decompressor->input_bytes = decompressor->input_used = 0;
    decompressor->ended = false;
    if (block.is_zstd)
        ZSTD_DCtx_reset(zstd_context(decompressor), ZSTD_reset_session_only);
    else if (decompressor->has_zlib)
        inflateReset(&decompressor->zlib);
    else if (!(decompressor->has_zlib = inflateInit(&decompressor->zlib) == Z_OK))
        gi_out_of_memory(INPUT_BYTES);
}

/* Both of these return NULL, or the cause of a failure. */

static const char *step_zstd(struct gi_decompressor *decompressor, void *data, size_t bytes,
                             size_t *made)
{
    ZSTD_inBuffer in = { decompressor->input.data, decompressor->input_bytes,
                         decompressor->input_used };
    ZSTD_outBuffer out = { data, bytes, 0 };
    size_t result = ZSTD_decompressStream(decompressor->zstd, &out, &in);
    decompressor->input_used = in.pos;
    decompressor->ended = result == 0;
    *made = out.pos;
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

static const char *step_zlib(struct gi_decompressor *decompressor, void *data, size_t bytes,
                             size_t *made)
{
    z_stream *zlib = &decompressor->zlib;
    zlib->next_in = (Bytef *)decompressor->input.data + decompressor->input_used;
    zlib->avail_in = (uInt)(decompressor->input_bytes - decompressor->input_used);
    zlib->next_out = data;
    zlib->avail_out = (uInt)GI_MIN(bytes, UINT32_MAX);
    int result = inflate(zlib, Z_NO_FLUSH);
    decompressor->input_used = decompressor->input_bytes - zlib->avail_in;
    decompressor->ended = result == Z_STREAM_END;
    *made = (size_t)(zlib->next_out - (Bytef *)data);
    if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR)
        return NULL;
    return zlib->msg ? zlib->msg : zError(result);
}

/* Takes in some input, or makes some output, or fails. */
static bool step(struct gi_decompressor *decompressor, void *data, size_t bytes, size_t *made,
                 struct gi_error *err)
{
    if (decompressor->input_used == decompressor->input_bytes && decompressor->block.bytes > 0 &&
        !fill_input(decompressor, GI_MIN(decompressor->block.bytes, INPUT_BYTES), err))
        return false;
    size_t used = decompressor->input_used;
    const char *cause =
        (decompressor->block.is_zstd ? step_zstd : step_zlib)(decompressor, data, bytes, made);
    if (!cause && *made == 0 && decompressor->input_used == used)
        cause = "a block ends too soon";
    return !cause || fail_damaged(decompressor, cause, err);
}

bool gi_decompress_next(struct gi_decompressor *decompressor, void *data, size_t bytes,
                        struct gi_error *err)
{
    for (size_t done = 0, made = 0; done < bytes; done += made)
        if (!step(decompressor, (char *)data + done, bytes - done, &made, err))
            return false;
    return true;
}

bool gi_decompress_end(struct gi_decompressor *decompressor, struct gi_error *err)
{
    char unwanted[4096];
    uint64_t padding = 0;
    for (size_t made = 0; !decompressor->ended && padding <= decompressor->block.padding;
         padding += made)
        if (!step(decompressor, unwanted, sizeof unwanted, &made, err))
            return false;
    return padding <= decompressor->block.padding ||
           fail_damaged(decompressor, "a block holds more than its rows", err);
}

static bool decompress_at_once(struct gi_decompressor *decompressor, void *data, size_t bytes)
{
    if (decompressor->block.is_zstd)
        return ZSTD_decompressDCtx(zstd_context(decompressor), data, bytes,
                                   decompressor->input.data, decompressor->input_bytes) == bytes;
    if (!decompressor->deflate && !(decompressor->deflate = libdeflate_alloc_decompressor()))
        gi_out_of_memory(INPUT_BYTES);
    return libdeflate_zlib_decompress(decompressor->deflate, decompressor->input.data,
                                      decompressor->input_bytes, data, bytes,
                                      NULL) == LIBDEFLATE_SUCCESS;
}

bool gi_decompress_whole(struct gi_decompressor *decompressor, struct gi_compressed_block block,
                         void *data, size_t bytes, struct gi_error *err)
{
    decompressor->block = block;
    if (!fill_input(decompressor, block.bytes, err))
        return false;
    if (decompress_at_once(decompressor, data, bytes))
        return true;
    /* The streaming decoder copes with padding, and can name the damage. */
    gi_decompress_begin(decompressor, block);
    return gi_decompress_next(decompressor, data, bytes, err) &&
           gi_decompress_end(decompressor, err);
}

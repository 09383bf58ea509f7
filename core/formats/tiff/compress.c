#include "core/formats/tiff/compress.h"

#include <libdeflate.h>
#include <pthread.h>
#include <zstd.h>

#include "core/base/memory.h"
#include "core/codec/predictor.h"
#include "core/formats/tiff/handle.h"

enum { DEFLATE_LEVEL = 1, ZSTD_LEVEL = 1 };

/* Each thread keeps one, across files: setting up a compressor costs as much as a small strip. */
struct encoder {
    struct libdeflate_compressor *deflate;
    ZSTD_CCtx *zstd;
    struct gi_buffer differences, packed;
};

uint64_t gi_tiff_strip_bound(enum gi_compression compression, uint64_t bytes)
{
    if (compression == GI_UNCOMPRESSED)
        return bytes;
    /* LZW may spend 12 bits on every byte; the others fall back on stored blocks. */
    return bytes + (compression == GI_LZW ? bytes / 2 : 0) + bytes / 128 + 128;
}

/* Files for ImageJ and Bio-Formats go without where those cannot undo it. ImageJ would show the
 * differences as pixels under Deflate, and neither knows the predictor for floats. */
uint16_t gi_tiff_predictor(const struct gi_layout *layout)
{
    bool is_float = gi_sample_traits[layout->type].is_float;
    if (layout->description && (is_float || layout->compression == GI_DEFLATE))
        return PREDICTOR_NONE;
    return is_float ? PREDICTOR_FLOATINGPOINT : PREDICTOR_HORIZONTAL;
}

/* libtiff's LZW is reached only through a file, so the bytes become one row of a dummy file. */
static size_t pack_lzw(void *data, size_t bytes, void *packed, size_t capacity,
                       struct gi_error *err)
{
    struct gi_tiff tiff;
    bool ok = gi_tiff_create(&tiff, -1, "LZW", true, err) &&
              TIFFSetField(tiff.tif, TIFFTAG_IMAGEWIDTH, (uint32_t)bytes) &&
              TIFFSetField(tiff.tif, TIFFTAG_IMAGELENGTH, 1) &&
              TIFFSetField(tiff.tif, TIFFTAG_BITSPERSAMPLE, 8) &&
              TIFFSetField(tiff.tif, TIFFTAG_COMPRESSION, COMPRESSION_LZW);
    tiff.capture = packed;
    tiff.capture_capacity = capacity;
    ok =
        ok && bytes <= UINT32_MAX && TIFFWriteEncodedStrip(tiff.tif, 0, data, (tmsize_t)bytes) >= 0;
    gi_tiff_close(&tiff);
    return ok ? tiff.captured : 0;
}

/* Gives the packed size, or 0. */
static size_t pack(struct encoder *encoder, enum gi_compression compression, size_t bytes,
                   size_t capacity, struct gi_error *err)
{
    void *data = encoder->differences.data, *packed = encoder->packed.data;
    if (compression == GI_LZW)
        return pack_lzw(data, bytes, packed, capacity, err);
    if (compression == GI_DEFLATE) {
        if (!encoder->deflate && !(encoder->deflate = libdeflate_alloc_compressor(DEFLATE_LEVEL)))
            return 0;
        return libdeflate_zlib_compress(encoder->deflate, data, bytes, packed, capacity);
    }
    if (!encoder->zstd && !(encoder->zstd = ZSTD_createCCtx()))
        return 0;
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_checksumFlag, 1); /* so that damage shows */
    size_t result = ZSTD_compress2(encoder->zstd, packed, capacity, data, bytes);
    return ZSTD_isError(result) ? 0 : result;
}

static pthread_key_t encoder_key;

static void free_encoder(void *value)
{
    struct encoder *encoder = value;
    libdeflate_free_compressor(encoder->deflate);
    ZSTD_freeCCtx(encoder->zstd);
    gi_buffer_free(&encoder->differences);
    gi_buffer_free(&encoder->packed);
    free(encoder);
}

static void make_encoder_key(void)
{
    pthread_key_create(&encoder_key, free_encoder);
}

static struct encoder *thread_encoder(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_encoder_key);
    struct encoder *encoder = pthread_getspecific(encoder_key);
    if (!encoder) {
        encoder = GI_NEW(struct encoder, 1);
        pthread_setspecific(encoder_key, encoder);
    }
    return encoder;
}

bool gi_tiff_compress(const struct gi_layout *layout, int page, struct gi_strip *strip,
                      struct gi_error *err)
{
    struct encoder *encoder = thread_encoder();
    struct gi_shape shape = layout->shapes[page];
    struct gi_sample_traits traits = gi_sample_traits[layout->type];
    struct gi_predictor predictor = { traits.is_float, (size_t)traits.bytes, (size_t)shape.channels,
                                      (size_t)shape.width * (size_t)shape.channels };
    size_t capacity = gi_tiff_strip_bound(layout->compression, strip->bytes);
    if (!gi_buffer_reserve(&encoder->differences, strip->bytes, err) ||
        !gi_buffer_reserve(&encoder->packed, capacity, err))
        return false;
    bool predicts = gi_tiff_predictor(layout) != PREDICTOR_NONE;
    if (!predicts)
        memcpy(encoder->differences.data, strip->data, strip->bytes);
    for (size_t at = 0; predicts && at < strip->bytes; at += gi_row_bytes(shape, layout->type))
        gi_predictor_apply(predictor, (uint8_t *)strip->data + at, encoder->packed.data,
                           (uint8_t *)encoder->differences.data + at);
    strip->bytes = pack(encoder, layout->compression, strip->bytes, capacity, err);
    strip->data = encoder->packed.data;
    return strip->bytes > 0 || gi_fail(err, GI_BAD_DEVICE, "out of memory for compression");
}

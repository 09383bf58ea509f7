#include "core/codec/filters.h"

#include <blosc.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lzf.h>
#include <pthread.h>
#include <zstd.h>

#include "core/base/memory.h"
#include "core/codec/library.h"
#include "core/codec/shuffle.h"

enum { BITSHUFFLE_LZ4 = 2, BITSHUFFLE_ZSTD = 3, BITSHUFFLE_BLOCK_BYTES = 8192, FAST_LEVEL = 1 };

/* The interface of libsz, which comes with HDF5. */
struct szip_parameters {
    int options, bits_per_pixel, pixels_per_block, pixels_per_row;
};
int SZ_BufftoBuffDecompress(void *out, size_t *out_bytes, const void *in, size_t in_bytes,
                            struct szip_parameters *);

#define BLOSC_SYMBOLS(X) X(blosc_cbuffer_validate) X(blosc_decompress_ctx)
#define SZIP_SYMBOLS(X) X(SZ_BufftoBuffDecompress)

static struct {
    BLOSC_SYMBOLS(GI_LIBRARY_FIELD)
} blosc;
static struct {
    SZIP_SYMBOLS(GI_LIBRARY_FIELD)
} szip;
static struct gi_library blosc_library = GI_LIBRARY(GI_SONAME_blosc, BLOSC_SYMBOLS, blosc);
static struct gi_library szip_library = GI_LIBRARY("libsz.so.2", SZIP_SYMBOLS, szip);

static uint64_t number_at(const uint8_t *bytes, int count, bool big_endian)
{
    uint64_t number = 0;
    for (int i = 0; i < count; i++)
        number = number << 8 | bytes[big_endian ? i : count - 1 - i];
    return number;
}

/* Takes `count` bytes from the front. Their data is NULL if there are not that many. */
static struct gi_bytes take(struct gi_bytes *in, uint64_t count)
{
    if (!in->data || count > in->count)
        return *in = (struct gi_bytes){ 0 };
    *in = (struct gi_bytes){ in->data + count, in->count - count };
    return (struct gi_bytes){ in->data - count, count };
}

/* 0 if the input is used up. */
static uint64_t take_number(struct gi_bytes *in, int bytes, bool big_endian)
{
    struct gi_bytes own = take(in, (uint64_t)bytes);
    return own.data ? number_at(own.data, bytes, big_endian) : 0;
}

static bool set_length(struct gi_bytes *out, uint64_t count)
{
    bool fits = count <= out->count;
    out->count = fits ? count : 0;
    return fits;
}

static bool copy(struct gi_bytes in, uint8_t *out, size_t count)
{
    return in.data && in.count == count && memcpy(out, in.data, count);
}

static bool undo_deflate(const struct gi_filter *filter, struct gi_bytes in, struct gi_bytes *out)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        gi_out_of_memory(in.count);
    enum libdeflate_result result =
        (filter->kind == GI_FILTER_GZIP ? libdeflate_gzip_decompress : libdeflate_zlib_decompress)(
            decompressor, in.data, in.count, out->data, out->count, &out->count);
    libdeflate_free_decompressor(decompressor);
    return result == LIBDEFLATE_SUCCESS;
}

static bool undo_blosc(struct gi_bytes in, struct gi_bytes *out)
{
    size_t bytes = 0;
    return blosc.blosc_cbuffer_validate(in.data, in.count, &bytes) == 0 && set_length(out, bytes) &&
           blosc.blosc_decompress_ctx(in.data, out->data, bytes, 1) == (int)bytes;
}

static bool undo_lz4(struct gi_bytes in, uint8_t *out, size_t count)
{
    return in.data && in.count <= INT32_MAX && count <= INT32_MAX &&
           LZ4_decompress_safe((char *)in.data, (char *)out, (int)in.count, (int)count) ==
               (int)count;
}

/* The total size and a block's, and then each block after its own size. */
static bool undo_lz4_blocks(struct gi_bytes in, struct gi_bytes *out)
{
    bool ok = set_length(out, take_number(&in, 8, true));
    size_t block_bytes = take_number(&in, 4, true);
    for (size_t done = 0; done < out->count && ok && block_bytes; done += block_bytes) {
        size_t bytes = GI_MIN(block_bytes, out->count - done);
        struct gi_bytes block = take(&in, take_number(&in, 4, true));
        ok = (block.count == bytes ? copy : undo_lz4)(block, out->data + done, bytes);
    }
    return ok && block_bytes > 0;
}

/* Blocks have a multiple of 8 samples. The last few samples are stored plainly. */
static bool undo_bitshuffle(const struct gi_filter *filter, struct gi_bytes in,
                            struct gi_bytes *out)
{
    size_t size = filter->values[2], block = filter->values[3];
    unsigned compressor = filter->values[4];
    if (size == 0 ||
        (compressor && compressor != BITSHUFFLE_LZ4 && compressor != BITSHUFFLE_ZSTD) ||
        !set_length(out, compressor ? take_number(&in, 8, true) : in.count))
        return false;
    if (compressor)
        block = take_number(&in, 4, true) / size;
    if (block == 0)
        block = GI_MAX(BITSHUFFLE_BLOCK_BYTES / size / 8 * 8, 128);
    size_t count = out->count / size / 8 * 8, room = GI_MIN(block, count) * size;
    uint8_t *spare = gi_alloc(2, room + 1);
    bool ok = block % 8 == 0;
    for (size_t done = 0; done < count && ok; done += block) {
        size_t samples = GI_MIN(block, count - done), bytes = samples * size;
        struct gi_bytes own = take(&in, compressor ? take_number(&in, 4, true) : bytes);
        if (compressor == BITSHUFFLE_ZSTD)
            ok = ZSTD_decompress(spare, bytes, own.data, own.count) == bytes;
        else
            ok = (compressor ? undo_lz4 : copy)(own, spare, bytes);
        gi_unshuffle_bits(spare, samples, size, spare + room, out->data + done * size);
    }
    free(spare);
    size_t rest = out->count - count * size;
    return ok && copy(take(&in, rest), out->data + count * size, rest);
}

static bool undo_szip(const struct gi_filter *filter, struct gi_bytes in, struct gi_bytes *out)
{
    const unsigned *values = filter->values;
    struct szip_parameters parameters = { (int)values[0], (int)values[2], (int)values[1],
                                          (int)values[3] };
    if (values[1] - 1 >= 64 || values[2] - 1 >= 64 || values[3] - 1 >= 64 * 4096)
        return false;
    return set_length(out, take_number(&in, 4, false)) && in.data &&
           szip.SZ_BufftoBuffDecompress(out->data, &out->count, in.data, in.count, &parameters) ==
               0;
}

/* HDF5's variant: big-endian words, and sums from 1 to 65535 unless all the data is zero. */
static uint32_t fletcher32(struct gi_bytes in)
{
    uint64_t low = 0, high = 0;
    for (size_t at = 0; at < in.count;) {
        for (size_t end = GI_MIN(at + (1 << 20), in.count); at < end; at += 2) {
            low += (unsigned)in.data[at] << 8 | (at + 1 < in.count ? in.data[at + 1] : 0);
            high += low;
        }
        low = low ? (low - 1) % 65535 + 1 : 0;
        high = high ? (high - 1) % 65535 + 1 : 0;
    }
    return (uint32_t)(high << 16 | low);
}

/* Row k gives the remainder of a byte that k zero bytes follow. */
static uint32_t crc_rows[8][256];

static void fill_crc_rows(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 64; bit++)
            crc_rows[bit / 8][byte] = crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78 : 0);
    }
}

static uint32_t crc32c(struct gi_bytes in)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_crc_rows);
    uint32_t crc = ~0U;
    size_t at = 0;
    for (; at + 8 <= in.count; at += 8) {
        uint32_t next = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++)
            next ^= crc_rows[7 - i][in.data[at + i] ^ (uint8_t)((uint64_t)crc >> 8 * i)];
        crc = next;
    }
    for (; at < in.count; at++)
        crc = crc >> 8 ^ crc_rows[0][in.data[at] ^ (uint8_t)crc];
    return ~crc;
}

static bool undo_checksum(uint32_t (*sum)(struct gi_bytes), struct gi_bytes in,
                          struct gi_bytes *out)
{
    struct gi_bytes data = take(&in, in.count - 4);
    return set_length(out, data.count) && copy(data, out->data, data.count) &&
           sum(data) == take_number(&in, 4, false);
}

bool gi_filter_undo(const struct gi_filter *filter, struct gi_bytes in, struct gi_bytes *out)
{
    switch (filter->kind) {
    case GI_FILTER_ZLIB:
    case GI_FILTER_GZIP:
        return undo_deflate(filter, in, out);
    case GI_FILTER_ZSTD: /* an error code is larger than any capacity */
        return set_length(out, ZSTD_decompress(out->data, out->count, in.data, in.count));
    case GI_FILTER_BLOSC:
        return undo_blosc(in, out);
    case GI_FILTER_LZF:
        return in.count > 0 && (out->count = lzf_decompress(in.data, (unsigned)in.count, out->data,
                                                            (unsigned)out->count)) > 0;
    case GI_FILTER_LZ4:
        return set_length(out, take_number(&in, 4, false)) && undo_lz4(in, out->data, out->count);
    case GI_FILTER_LZ4_BLOCKS:
        return undo_lz4_blocks(in, out);
    case GI_FILTER_BITSHUFFLE:
        return undo_bitshuffle(filter, in, out);
    case GI_FILTER_SZIP:
        return undo_szip(filter, in, out);
    case GI_FILTER_SHUFFLE:
        if (!set_length(out, in.count))
            return false;
        gi_unshuffle_bytes(in.data, in.count, filter->values[0], out->data);
        return true;
    default:
        return undo_checksum(filter->kind == GI_FILTER_CRC32C ? crc32c : fletcher32, in, out);
    }
}

const char *gi_filter_name(enum gi_filter_kind kind)
{
    static const char *const names[] = { "deflate", "deflate", "zstd",       "blosc",
                                         "lzf",     "lz4",     "lz4",        "bitshuffle",
                                         "szip",    "shuffle", "fletcher32", "crc32c" };
    return names[kind];
}

bool gi_filter_prepare(enum gi_filter_kind kind, const char *path, struct gi_error *err)
{
    return (kind != GI_FILTER_BLOSC || gi_library_load(&blosc_library, path, err)) &&
           (kind != GI_FILTER_SZIP || gi_library_load(&szip_library, path, err));
}

struct gi_bytes gi_filter_compress(enum gi_filter_kind kind, struct gi_bytes in)
{
    size_t capacity =
        GI_MAX(ZSTD_compressBound(in.count), libdeflate_gzip_compress_bound(NULL, in.count));
    struct gi_bytes out = { malloc(capacity), 0 };
    ZSTD_CCtx *zstd = out.data && kind == GI_FILTER_ZSTD ? ZSTD_createCCtx() : NULL;
    struct libdeflate_compressor *deflate =
        out.data && kind != GI_FILTER_ZSTD ? libdeflate_alloc_compressor(FAST_LEVEL) : NULL;
    if (zstd) {
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, FAST_LEVEL);
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
        out.count = ZSTD_compress2(zstd, out.data, capacity, in.data, in.count);
    } else if (deflate) {
        out.count = (kind == GI_FILTER_GZIP ? libdeflate_gzip_compress : libdeflate_zlib_compress)(
            deflate, in.data, in.count, out.data, capacity);
    }
    ZSTD_freeCCtx(zstd);
    libdeflate_free_compressor(deflate);
    if (out.count > 0 && out.count <= capacity)
        return out;
    free(out.data);
    return (struct gi_bytes){ 0 };
}

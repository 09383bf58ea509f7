/* The filters that HDF5 and Zarr pass their chunks through. Any thread may call these. */
#ifndef GI_CORE_CODEC_FILTERS_H
#define GI_CORE_CODEC_FILTERS_H

#include "core/base/error.h"

enum gi_filter_kind {
    GI_FILTER_ZLIB,
    GI_FILTER_GZIP,
    GI_FILTER_ZSTD,
    GI_FILTER_BLOSC,
    GI_FILTER_LZF,
    GI_FILTER_LZ4,        /* one block after its size, as numcodecs writes it */
    GI_FILTER_LZ4_BLOCKS, /* as the HDF5 plug-in does */
    GI_FILTER_BITSHUFFLE,
    GI_FILTER_SZIP,
    /* Those from here on do not compress. */
    GI_FILTER_SHUFFLE,
    GI_FILTER_FLETCHER32,
    GI_FILTER_CRC32C,
};

struct gi_filter {
    enum gi_filter_kind kind;
    /* As in HDF5. Shuffle: the sample size. Bitshuffle: two version numbers, the sample size, the
     * samples in a block, and the compressor. Szip: its four parameters. */
    unsigned values[5];
};

struct gi_bytes {
    uint8_t *data;
    size_t count;
};

const char *gi_filter_name(enum gi_filter_kind kind);

/* Loads the library that the filter needs, if any. Call it before gi_filter_undo. */
bool gi_filter_prepare(enum gi_filter_kind kind, const char *path, struct gi_error *err);

/* `out` comes with its capacity, and leaves with its length. False if the data is damaged or the
 * result does not fit. */
bool gi_filter_undo(const struct gi_filter *filter, struct gi_bytes in, struct gi_bytes *out);

/* Compresses with zlib, gzip or zstd, at a fast level. The caller frees the result, whose data is
 * NULL if memory is short. */
struct gi_bytes gi_filter_compress(enum gi_filter_kind kind, struct gi_bytes in);

#endif

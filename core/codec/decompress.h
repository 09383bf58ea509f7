/* Decompresses one Deflate or Zstandard block of a file, and checks its length and its checksum.
 *
 * libtiff stops as soon as it has enough bytes, so it passes a damaged block as good. */
#ifndef GI_CORE_CODEC_DECOMPRESS_H
#define GI_CORE_CODEC_DECOMPRESS_H

#include "core/base/error.h"

struct gi_compressed_block {
    int fd;
    const char *path;
    uint64_t at, bytes;
    bool is_zstd;
    bool bits_reversed;
    uint64_t padding; /* how many bytes it may hold past those that are wanted */
};

struct gi_decompressor;

struct gi_decompressor *gi_decompressor_new(void);
/* Takes NULL too. */
void gi_decompressor_free(struct gi_decompressor *decompressor);

bool gi_decompress_whole(struct gi_decompressor *decompressor, struct gi_compressed_block block,
                         void *data, size_t bytes, struct gi_error *err);

/* The streaming form is slower, but never holds the whole block in memory. */
void gi_decompress_begin(struct gi_decompressor *decompressor, struct gi_compressed_block block);
bool gi_decompress_next(struct gi_decompressor *decompressor, void *data, size_t bytes,
                        struct gi_error *err);
bool gi_decompress_end(struct gi_decompressor *decompressor, struct gi_error *err);

#endif

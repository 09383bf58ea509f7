/* Decompresses one Deflate or Zstandard block of a file, and checks its length and its checksum.
 *
 * libtiff stops as soon as it has enough bytes, so it passes a damaged block as good. */
#ifndef GI_CORE_IO_UNZIP_H
#define GI_CORE_IO_UNZIP_H

#include "core/base/error.h"

struct gi_zipped {
    int fd;
    const char *path;
    uint64_t at, bytes;
    bool is_zstd;
    bool bits_reversed;
    uint64_t padding; /* how many bytes it may hold past those that are wanted */
};

struct gi_unzip;

struct gi_unzip *gi_unzip_new(void);
/* Takes NULL too. */
void gi_unzip_free(struct gi_unzip *unzip);

bool gi_unzip_whole(struct gi_unzip *unzip, struct gi_zipped block, void *data, size_t bytes,
                    struct gi_error *err);

/* Or piece by piece, which is slower but never holds the block. */
void gi_unzip_begin(struct gi_unzip *unzip, struct gi_zipped block);
bool gi_unzip_next(struct gi_unzip *unzip, void *data, size_t bytes, struct gi_error *err);
bool gi_unzip_end(struct gi_unzip *unzip, struct gi_error *err);

#endif
